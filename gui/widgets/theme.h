#pragma once

#include <QColor>
#include <QIcon>

namespace voxloom::gui {

enum class Theme : std::uint8_t { Dark, Light };
void applyTheme(Theme theme);

// Colours that mean something, legible in the current theme.
QColor errorColour();
QColor warningColour();
QColor quietColour();
/// The same name always gives the same colour: data types colour ports and links, and plugins colour nodes.
QColor colourOfName(std::string_view name);

/// One of the drawings in icons.cpp. It takes the text's colour, and is sharp at any size.
QIcon icon(std::string_view name);

}  // namespace voxloom::gui
