#include "framework/filter/declare.h"
#include "framework/io/csv.h"
#include "framework/io/files.h"
#include "framework/io/formats.h"
#include "framework/io/reading.h"
#include "framework/io/tiff.h"

namespace voxloom {
namespace {

struct ReadParams {
  std::optional<int> channel;
  std::optional<std::vector<double>> spacing;
  std::optional<double> noData;
  std::filesystem::path path;
  std::string type{anyType};
};

struct WriteParams {
  std::filesystem::path path;
};

struct TableParams {
  std::string csv = "x,y\n";
  Table::Shape shape = Table::Shape::None;
  std::optional<std::string> frame;
};

Warn warningsOf(const Call& call) {
  return [&call](const std::string& message) { call.warn(message); };
}

FilterSpec declareRead(const Registry& registry) {
  return Filter<ReadParams>(readFilter, "Read a file")
      .help(
          "Reads an image, or any data that a plugin has a format for. The file's ending picks the format. A video or "
          "a folder gives a sequence, and the filters that follow run on each of its items.")
      .output({.name = "output", .help = "The file's data", .type = std::string(anyType)})
      .path(&ReadParams::path, "path", "The file or folder", ParameterSpec::Kind::InputPath)
      .parameter(&ReadParams::type, "type", "The data type to read it as, when its name does not tell")
      .parameter(&ReadParams::channel, "channel", "Read only this channel or volume of an image, counting from 0",
                 {.minimum = 0})
      .parameter(&ReadParams::spacing, "spacing", "In place of the file's: for all axes, or along x, y and perhaps z",
                 {.minimum = 1e-12, .maximum = 1e12, .most = 3})
      .parameter(&ReadParams::noData, "nodata", "The value of pixels without data, which become NaN")
      .hostOnly()
      .run([&registry](Call& call, const ReadParams& params) {
        call.setOutput("output", withOptions(readData(registry, params.path, params.type, warningsOf(call)),
                                             {params.channel, params.spacing, params.noData}));
      });
}

FilterSpec declareWrite(const Registry& registry) {
  return Filter<WriteParams>(writeFilter, "Write a file")
      .help(
          "Writes data in the format that the file's ending names. The file appears whole or not at all. With {} in "
          "its name, each item of a sequence gets a file of its own.")
      .input({.name = "input", .help = "What to save", .type = std::string(anyType)})
      .path(&WriteParams::path, "path", "The file", ParameterSpec::Kind::OutputPath)
      .hostOnly()
      .run([&registry](Call& call, const WriteParams& params) {
        writeData(registry, *withProgress(call.inputs().at("input"), call.context().observer), params.path,
                  call.context().overwrite, warningsOf(call));
      });
}

FilterSpec declareTable() {
  return Filter<TableParams>(tableFilter, "Table")
      .help("A table that is kept in the pipeline itself, such as seeds or outlines drawn in a viewer.")
      .output({.name = "output", .help = "The table", .type = std::string(Table::typeName)})
      .parameter(&TableParams::csv, "csv", "The header and the rows, as CSV")
      .choice(&TableParams::shape, "shape", "What the rows are", {Table::shapeNames.begin(), Table::shapeNames.end()})
      .parameter(&TableParams::frame, "frame",
                 "The coordinate system of world_x and world_y on a map, such as EPSG:32633")
      .hostOnly()
      .run([](Call& call, const TableParams& params) {
        call.setOutput("output", share(Table(parseCsv(params.csv).columns(), params.shape, params.frame.value_or(""))));
      });
}

}  // namespace

Plugin ioPlugin(const Registry& registry) {
  Plugin plugin{.filters = {declareRead(registry), declareWrite(registry), declareTable()}, .formats = niftiFormats()};
  std::ranges::move(itkFormats(), std::back_inserter(plugin.formats));
  plugin.formats.insert(plugin.formats.end(), {tiffFormat(), npyFormat()});
  std::ranges::move(csvFormats(), std::back_inserter(plugin.formats));
  return plugin;
}

}  // namespace voxloom
