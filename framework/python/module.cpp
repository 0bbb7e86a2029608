// The module itself: errors, declarations, and data other than images.

#include <algorithm>
#include <ranges>

#include "framework/data/sequence.h"
#include "framework/host.h"
#include "framework/plugin/sdk_version.h"
#include "framework/python/bindings.h"

namespace voxloom::python {
namespace {

using Columns = std::vector<std::pair<std::string, std::variant<Table::Numbers, Table::Texts>>>;

void bindDeclarations(nb::module_& module) {
  nb::class_<InputPort>(module, "Input")
      .def_ro("name", &InputPort::name)
      .def_ro("type", &InputPort::type)
      .def_prop_ro("required", [](const InputPort& port) { return !port.optional && port.beside.empty(); })
      .def_prop_ro("description", &InputPort::description);
  nb::class_<OutputPort>(module, "Output")
      .def_ro("name", &OutputPort::name)
      .def_ro("type", &OutputPort::type)
      .def_ro("help", &OutputPort::help);
  nb::class_<ParameterSpec> parameter(module, "Parameter");
  parameter.def_ro("name", &ParameterSpec::name)
      .def_ro("default", &ParameterSpec::defaultValue)
      .def_ro("choices", &ParameterSpec::choices)
      .def_ro("optional", &ParameterSpec::optional)
      .def_prop_ro("word", [](const ParameterSpec& spec) { return spec.limits.word; })
      .def_prop_ro("description", &ParameterSpec::description)
      .def_prop_ro("kind", [](const ParameterSpec& spec) {
        return std::array{"flag", "integer", "real", "list", "list", "choice", "text", "path", "path"}.at(
            static_cast<std::size_t>(spec.kind));
      });
  nb::class_<FilterSpec>(module, "Filter")
      .def_ro("id", &FilterSpec::id)
      .def_ro("title", &FilterSpec::title)
      .def_ro("help", &FilterSpec::help)
      .def_ro("citations", &FilterSpec::citations)
      .def_ro("inputs", &FilterSpec::inputs)
      .def_ro("outputs", &FilterSpec::outputs)
      .def_ro("parameters", &FilterSpec::parameters);
  module.def("filter", [](std::string_view id) { return &defaultRegistry().filter(id); }, nb::rv_policy::reference);
  module.def("problem_of", [](std::string_view plugin) {
    const std::vector<PluginStatus>& all = defaultRegistry().plugins();
    const auto found = std::ranges::find(all, plugin, &PluginStatus::id);
    return found == all.end() ? "" : found->problem;
  });
  module.def("filter_ids", [] {
    const auto ids = std::views::keys(defaultRegistry().filters());
    return std::vector(ids.begin(), ids.end());
  });
}

void bindData(nb::module_& module) {
  nb::class_<Held>(module, "Held")
      .def_prop_ro("type", [](const Held& held) { return held.data->type(); })
      .def_prop_ro("summary", [](const Held& held) { return held.data->summary(); });
  module.def("from_columns", [](const Columns& given, std::string_view shape, const std::string& frame) {
    std::vector<Table::Column> columns;
    for (const auto& [name, cells] : given) {
      columns.push_back({.name = name, .cells = cells});
    }
    const auto* named = std::ranges::find(Table::shapeNames, shape);
    if (named == Table::shapeNames.end()) {
      throw UsageError("a table's shape is none, points, lines or polygons");
    }
    return Held{share(Table(columns, static_cast<Table::Shape>(named - Table::shapeNames.begin()), frame))};
  });
  module.def("to_columns", [](const Held& held) {
    const Table& table = *dataAs<Table>(held.data);
    Columns columns;
    for (const auto& [name, cells] : table.columns()) {
      columns.emplace_back(name, cells);
    }
    return nb::make_tuple(columns, Table::shapeNames.at(static_cast<std::size_t>(table.shape())), table.frame());
  });
  module.def("items", [](const Held& held) {
    const Sequence::Layout& layout = dataAs<Sequence>(held.data)->layout();
    return nb::make_tuple(layout.count, layout.names, layout.framesPerSecond);
  });
}

}  // namespace
}  // namespace voxloom::python

NB_MODULE(_core, module) {  // NOLINT
  using namespace voxloom::python;
  nb::set_leak_warnings(false);  // the package's functions hold their declarations until the process ends
  const nb::exception<voxloom::Error> error(module, "Error", PyExc_RuntimeError);
  const nb::exception<voxloom::UsageError> usageError(module, "UsageError",
                                                      nb::make_tuple(error, nb::handle(PyExc_ValueError)));
  module.attr("version") = std::string(voxloom::sdkVersion);
  bindDeclarations(module);
  bindData(module);
  bindImages(module);
  bindRunning(module);
}
