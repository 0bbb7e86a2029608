#pragma once

// What a user can do with a node from several places, with the questions that it takes.

#include <QWidget>

#include "gui/model/session.h"

namespace voxloom::gui {

/// Runs the nodes even if they are slow or write files. It asks before a file is replaced.
void applyNodes(Session& session, QWidget* parent, const std::vector<std::string>& nodes);
void saveOutput(Session& session, QWidget* parent, const Address& output);
void toggleShown(Session& session, const Address& output);
/// Gives a table input a table of its own, and the viewer's pen to fill it.
void startDrawing(Session& session, const Address& input);
/// Puts an editable copy in the place of a table that a file or a filter gives.
void editCopy(Session& session, const Address& output);

}  // namespace voxloom::gui
