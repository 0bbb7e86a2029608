#pragma once

#include <QAction>
#include <QWidget>

#include "framework/plugin/registry.h"

namespace voxloom::gui {

/// What loaded, what did not, and why.
void showPlugins(QWidget* parent, const Registry& registry);
/// Every action's keys, and what the mouse does.
void showShortcuts(QWidget* parent, const QList<QAction*>& actions);

}  // namespace voxloom::gui
