#pragma once

#include <QString>
#include <string_view>

namespace voxloom::gui {

inline QString qt(std::string_view text) { return QString::fromUtf8(QByteArrayView(text)); }

/// With a capital, for messages that were written to follow "voxloom: ".
inline QString sentence(std::string_view message) {
  const QString text = qt(message);
  const bool startsWithName = text.section(' ', 0, 0).contains('.') || text.section(' ', 0, 0).contains('/');
  return startsWithName ? text : text.left(1).toUpper() + text.mid(1);
}

}  // namespace voxloom::gui
