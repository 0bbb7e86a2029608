#include "gui/widgets/node_actions.h"

#include <QMessageBox>

#include "framework/io/folders.h"
#include "gui/model/command_line.h"
#include "gui/model/sheet.h"
#include "gui/widgets/controls.h"

namespace voxloom::gui {
namespace {

/// A pipeline file has room for about this much.
constexpr std::size_t mostCellsToEdit = 200'000;

QStringList filesReplacedBy(Session& session, const Node& node) {
  const FilterSpec* filter = session.filterOf(node.name);
  const DataPtr input =
      node.inputs.empty()
          ? nullptr
          : session.runner().whole(pastBypasses(session.registry(), session.pipeline(), node.inputs.begin()->second));
  QStringList files;
  for (const ParameterSpec& parameter :
       filter == nullptr || node.bypassed ? std::vector<ParameterSpec>() : filter->parameters) {
    if (parameter.kind == ParameterSpec::Kind::OutputPath && node.parameters.contains(parameter.name)) {
      const std::filesystem::path path = toText(node.parameters.at(parameter.name));
      const auto* sequence = dataAs<Sequence>(input);
      const auto each =
          sequence == nullptr ? std::vector<std::filesystem::path>() : filesOfItems(path, sequence->layout());
      for (const std::filesystem::path& file : each.empty() ? std::vector{path} : each) {
        if (std::filesystem::exists(file)) {
          files << qt(file.string());
        }
      }
    }
  }
  return files;
}

}  // namespace

void applyNodes(Session& session, QWidget* parent, const std::vector<std::string>& nodes) {
  session.attempt([&] {
    const Pipeline pipeline = movedTo(session.registry(), session.document().runnable(), {});
    QStringList files;
    std::set<std::string> replacing;
    for (const std::string& node : nodes) {
      if (const QStringList own = filesReplacedBy(session, pipeline.node(node)); !own.empty()) {
        files << own;
        replacing.insert(node);
      }
    }
    QMessageBox question(
        QMessageBox::Question, QObject::tr("Replace files"),
        QObject::tr("Replace these files?\n\n") + files.mid(0, 12).join('\n') + (files.size() > 12 ? "\n…" : ""),
        QMessageBox::Yes | QMessageBox::Cancel, parent);
    question.setTextFormat(Qt::PlainText);
    question.setDefaultButton(QMessageBox::Cancel);
    if (files.empty() || question.exec() == QMessageBox::Yes) {
      session.setPreview(Session::Preview::Off);
      session.runner().apply(nodes, replacing);
    }
  });
}

void saveOutput(Session& session, QWidget* parent, const Address& output) {
  const Registry& registry = session.registry();
  if (const auto file = askToSave(parent, QObject::tr("Save %1").arg(qt(output.text())),
                                  qt(fileNameFor(registry, output, session.runner().whole(output))).replace('/', '-'),
                                  saveFilters(registry, session.typeOf(output)))) {
    session.runner().save(output, *file);
  }
}

void toggleShown(Session& session, const Address& output) {
  session.edit(QObject::tr("Show or hide"), [&](Project& project) {
    if (Layer* layer = project.layer(output); layer != nullptr && layer->visible) {
      layer->visible = false;
    } else {
      show(project, output);
    }
  });
}

namespace {

/// So that a filter can go on from its own result, finished or not. Other columns would not follow the edits.
std::optional<Table> shownOutlineOf(Session& session, const std::string& node) {
  for (const Layer& layer : session.project().layers) {
    const DataPtr data = layer.source.node == node ? session.runner().result(layer.source) : nullptr;
    const auto* table = dataAs<Table>(data);
    if (table != nullptr && table->shape() == Table::Shape::Polygons && 4 * table->rows() <= mostCellsToEdit) {
      std::vector<Table::Column> columns;
      for (const char* name : {"object", "ring", "x", "y"}) {
        const Table::Column* column = table->find(name);
        columns.push_back(column == nullptr ? Table::Column{name, Table::Numbers(table->rows())} : *column);
      }
      return Table(std::move(columns), Table::Shape::Polygons);
    }
  }
  return std::nullopt;
}

}  // namespace

void startDrawing(Session& session, const Address& input) {
  std::string table;
  session.edit(QObject::tr("Draw"), [&](Project& project) {
    const std::optional<ImageInfo> grid = session.gridOf(input.node);
    const Table::Shape shape = session.filterOf(input.node)->input(input.name).shape;
    const bool withDepth = grid && grid->size[2] > 1;
    const std::optional<Table> outline =
        shape == Table::Shape::Polygons && !withDepth ? shownOutlineOf(session, input.node) : std::nullopt;
    table = addNode(project.pipeline, tableFilter, input.name);
    (outline ? Sheet(*outline) : Sheet(shape, withDepth)).storeIn(project.pipeline.node(table));
    link(session.registry(), project.pipeline, {.node = table, .name = "output"}, input);
    show(project, {.node = table, .name = "output"});
  });
  session.select(table);
  session.setTool(Session::Tool::Draw);
}

void editCopy(Session& session, const Address& output) {
  std::string copy = session.selected();
  session.edit(QObject::tr("Edit a copy"), [&](Project& project) {
    const DataPtr data = session.runner().result(output);
    const auto* table = dataAs<Table>(data);
    if (table == nullptr || table->rows() * table->columns().size() > mostCellsToEdit) {
      throw Error(std::format("only a table of up to {} cells can be kept in a pipeline", mostCellsToEdit));
    }
    copy = addNode(project.pipeline, tableFilter, output.node + "-edited");
    Sheet(*table).storeIn(project.pipeline.node(copy));
    reroute(project, output, {.node = copy, .name = "output"});
    show(project, {.node = copy, .name = "output"});
  });
  session.select(copy);
}

}  // namespace voxloom::gui
