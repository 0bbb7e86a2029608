#pragma once

// Small pieces that several panels use.

#include <QComboBox>
#include <QLabel>
#include <QSlider>
#include <QToolButton>
#include <filesystem>
#include <optional>

#include "framework/plugin/registry.h"

namespace voxloom::gui {

/// It wraps, and shows its text as it is: names and messages are never taken for markup.
QLabel* plainLabel(const QString& text = {}, bool quiet = false);
QLabel* heading(const QString& text);
void setTextColour(QWidget& widget, const QColor& colour);
/// Tool tips guess at markup too.
QString toolTip(const QString& text);

/// The name is for tests and screen readers.
QToolButton* iconButton(std::string_view iconName, const QString& name, const QString& tip);
/// These two leave the wheel to the panel that they scroll in, so that scrolling changes no value.
QSlider* slider(const QString& name, int steps);
QComboBox* comboBox(const QString& name, const QStringList& items);

/// File dialogs that offer the formats for a type of data, and start where the last one ended.
std::vector<std::filesystem::path> askToOpen(QWidget* parent, const Registry& registry, std::string_view type);
std::vector<std::filesystem::path> askForFolder(QWidget* parent);
/// It asks before it names a file that exists. A name without an ending gets the suggested one's.
std::optional<std::filesystem::path> askToSave(QWidget* parent, const QString& title, const QString& suggestion,
                                               const QStringList& filters);
QStringList saveFilters(const Registry& registry, std::string_view type);

}  // namespace voxloom::gui
