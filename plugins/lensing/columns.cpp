#include "plugins/lensing/columns.h"

#include <algorithm>
#include <format>

#include "framework/data/text.h"
#include "kernels/core/error.h"

namespace voxloom::lensing {

void refuseLookalikes(const Table& table, std::string_view optional) {
  for (const std::string_view entry : split(optional, " ")) {
    const std::vector<std::string_view> names = split(entry, "/");
    const std::string known(names.front());
    for (const Table::Column& column : table.columns()) {
      const std::string name = lowerCase(column.name);
      const bool alike = std::ranges::find(names, name) != names.end() || isNearMiss(name, known) ||
                         name.starts_with(known) || (name.size() > 2 && known.starts_with(name));
      if (alike && table.find(known) == nullptr) {
        throw Error(std::format(
            "the table has a column '{}', but none named '{}'. Rename or convert it as --help describes, or remove it",
            column.name, known));
      }
    }
  }
}

}  // namespace voxloom::lensing
