#include "gui/panels/table_panel.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QInputDialog>

#include "framework/data/text.h"
#include "gui/render/outlines.h"
#include "gui/widgets/controls.h"
#include "gui/widgets/node_actions.h"

namespace voxloom::gui {

class TablePanel::Model : public QAbstractTableModel {
 public:
  explicit Model(TablePanel* panel) : QAbstractTableModel(panel), panel_(*panel) {}

  [[nodiscard]] const Table* table() const { return dataAs<Table>(data_); }

  void show(const DataPtr& data, bool editable) {
    const auto* next = dataAs<Table>(data);
    editable_ = editable;
    if (next != nullptr && table() != nullptr && next->rows() > 0 && next->summary() == table()->summary()) {
      data_ = data;  // the cursor stays where it is
      emit dataChanged(index(0, 0), index(rowCount({}) - 1, columnCount({}) - 1));
    } else if (data != data_) {
      beginResetModel();
      data_ = data;
      endResetModel();
    }
  }

  [[nodiscard]] int rowCount(const QModelIndex& /*parent*/) const override {
    return table() == nullptr ? 0 : static_cast<int>(table()->rows());
  }
  [[nodiscard]] int columnCount(const QModelIndex& /*parent*/) const override {
    return table() == nullptr ? 0 : static_cast<int>(table()->columns().size());
  }

  [[nodiscard]] QVariant data(const QModelIndex& cell, int role) const override {
    const Table::Column& column = table()->columns().at(cell.column());
    const auto* numbers = std::get_if<Table::Numbers>(&column.cells);
    if (role == Qt::DisplayRole && numbers != nullptr &&
        std::trunc(numbers->at(cell.row())) != numbers->at(cell.row())) {
      return std::isnan(numbers->at(cell.row())) ? "" : QString::number(numbers->at(cell.row()));
    }
    if (role == Qt::TextAlignmentRole) {
      return static_cast<int>(Qt::AlignVCenter | (numbers == nullptr ? Qt::AlignLeft : Qt::AlignRight));
    }
    return role == Qt::DisplayRole || role == Qt::EditRole ? qt(column.text(cell.row())) : QVariant();
  }

  [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
    if (role == Qt::DisplayRole && orientation == Qt::Horizontal && section < columnCount({})) {
      return qt(table()->columns().at(section).name);
    }
    return QAbstractTableModel::headerData(section, orientation, role);
  }

  [[nodiscard]] Qt::ItemFlags flags(const QModelIndex& cell) const override {
    return QAbstractTableModel::flags(cell).setFlag(Qt::ItemIsEditable, editable_);
  }

  bool setData(const QModelIndex& cell, const QVariant& value, int /*role*/) override {
    const std::string text = value.toString().trimmed().toStdString();
    const Table::Column& column = table()->columns().at(cell.column());
    const auto* numbers = std::get_if<Table::Numbers>(&column.cells);
    const bool holdsNumbers =
        numbers != nullptr && !std::ranges::all_of(*numbers, [](double each) { return std::isnan(each); });
    const std::optional<double> number = holdsNumbers ? parseNumber(text) : std::nullopt;
    panel_.edit(tr("Edit cell"), [&](Sheet& sheet) {
      if (holdsNumbers && !text.empty() && !number) {
        throw Error(std::format("the column '{}' holds numbers, and '{}' is not one", column.name, text));
      }
      sheet.rows.at(cell.row()).at(cell.column()) = number ? numberText(*number) : text;
    });
    return true;
  }

 private:
  TablePanel& panel_;
  DataPtr data_;
  bool editable_ = false;
};

TablePanel::TablePanel(Session& session)
    : session_(session),
      model_(new Model(this)),
      view_(new QTableView),
      rowButtons_(new QWidget),
      editCopy_(new QPushButton(tr("Edit a Copy"))) {
  view_->setObjectName("table");
  view_->setModel(model_);
  view_->setAlternatingRowColors(true);
  view_->horizontalHeader()->setDefaultSectionSize(68);
  view_->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 6);
  editCopy_->setObjectName("edit copy");
  editCopy_->setToolTip(tr("Keep a copy in the pipeline, which takes this table's place"));
  auto* buttons = new QHBoxLayout(rowButtons_);
  buttons->setContentsMargins({});
  const auto add = [&](const char* picture, const char* name, const QString& tip, const auto& action) {
    QToolButton* button = iconButton(picture, name, tip);
    buttons->addWidget(button);
    connect(button, &QToolButton::clicked, this, action);
  };
  add("add", "add row", tr("Add a row like the current one"), [this] {
    edit(tr("Add row"), [&](Sheet& sheet) {
      const std::size_t after = view_->currentIndex().isValid() ? view_->currentIndex().row() + 1 : sheet.rows.size();
      sheet.insertRow(after, after > 0 ? std::optional(after - 1) : std::nullopt);
    });
  });
  add("remove", "remove rows", tr("Remove the selected rows"), [this] {
    edit(tr("Remove rows"), [&](Sheet& sheet) {
      int row = 0;
      std::erase_if(sheet.rows, [&](const auto&) { return view_->selectionModel()->rowIntersectsSelection(row++); });
    });
  });
  add("slices", "add column", tr("Add a column"), [this] {
    if (const QString name = QInputDialog::getText(this, tr("Add a column"), tr("Name")).trimmed(); !name.isEmpty()) {
      edit(tr("Add column"), [&](Sheet& sheet) {
        sheet.names.push_back(name.toStdString());
        std::ranges::for_each(sheet.rows, [](auto& row) { row.emplace_back(); });
      });
    }
  });
  buttons->addStretch();

  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(6, 0, 6, 6);
  layout->addWidget(view_);
  layout->addWidget(rowButtons_);
  layout->addWidget(editCopy_);
  connect(editCopy_, &QPushButton::clicked, this, [this] { editCopy(session_, source_.value_or(Address())); });
  connect(view_, &QTableView::clicked, this, [this](const QModelIndex& cell) { goTo(cell.row()); });
  for (const auto changed : {&Session::resultsChanged, &Session::shownChanged, &Session::selectionChanged}) {
    connect(&session, changed, this, &TablePanel::refresh);
  }
  refresh();
}

std::optional<Address> TablePanel::subject() const {
  const Shown* active = session_.activeShown();
  const bool activeIsTable = active != nullptr && active->table != nullptr;
  const FilterSpec* filter = session_.filterOf(session_.selected());
  if (filter != nullptr && !(activeIsTable && active->layer.source.node == session_.selected())) {
    for (const OutputPort& port : filter->outputs) {
      if (Address output{.node = session_.selected(), .name = port.name};
          dataAs<Table>(session_.runner().result(output)) != nullptr) {
        return output;
      }
    }
  }
  return activeIsTable ? std::optional(active->layer.source) : std::nullopt;
}

void TablePanel::refresh() {
  const std::optional<Address> before = std::exchange(source_, subject());
  const bool editable = source_ && session_.pipeline().node(source_->node).filter == tableFilter;
  model_->show(source_ ? session_.runner().result(*source_) : nullptr, editable);
  rowButtons_->setVisible(editable);
  editCopy_->setVisible(source_ && !editable);
  if (source_.has_value() != before.has_value()) {
    emit hasTableChanged(source_.has_value());
  }
}

void TablePanel::edit(const QString& what, const std::function<void(Sheet&)>& change) {
  session_.edit(what, [&](Project& project) {
    const std::string node = source_.value_or(Address()).node;
    Sheet::edit(project.pipeline.node(node), session_.gridOrShown(node),
                [&](const Table&, Sheet& sheet) { change(sheet); });
  });
}

void TablePanel::goTo(int row) {
  const std::optional<Stack> stack = stackOf(session_.shown());
  if (!stack || !source_) {
    return;
  }
  const std::optional<std::vector<Outline>> onSky = outlinesOnSky(*model_->table(), stack->grid);
  const ImageInfo grid = onSky ? stack->grid : session_.gridOf(source_->node).value_or(stack->grid);
  for (const Outline& outline : onSky ? *onSky : outlinesOf(*model_->table())) {
    if (const auto found = std::ranges::find(outline.rows, row); found != outline.rows.end()) {
      const Point index =
          between(grid, stack->grid) * (outline.points[found - outline.rows.begin()] - pointOf(grid.start));
      session_.navigate(
          [&](Navigation& navigation) { navigation.crosshair = arrayOf(indexToWorld(stack->grid) * index); });
    }
  }
}

}  // namespace voxloom::gui
