#include "framework/filter/each_item.h"

#include <format>
#include <mutex>

#include "framework/filter/fitting.h"
#include "kernels/core/cpu_executor.h"

namespace voxloom {
namespace {

const Sequence* itemsAt(const InputPort& port, const Ports& inputs) {
  const bool takesOne = port.type != anyType && port.type != Sequence::typeName;
  return takesOne && inputs.contains(port.name) ? dataAs<Sequence>(inputs.at(port.name)) : nullptr;
}

Index matchIn(const Sequence::Layout& other, const std::string& port, const Sequence::Layout& layout, Index index) {
  if (!layout.names.empty() && !other.names.empty()) {
    if (const std::optional<Index> found = other.indexOf(layout.labelOf(index))) {
      return *found;
    }
    throw Error(std::format("'{}' has no file named '{}'; folders are matched by their files' names", port,
                            layout.labelOf(index)));
  }
  if (other.count != layout.count) {
    throw Error(
        std::format("'{}' has {} items, but must have {} like the first sequence", port, other.count, layout.count));
  }
  return index;
}

/// Progress within an item says nothing of the whole, which whoever asks for the items reports.
class ItemObserver : public Observer {
 public:
  ItemObserver(Observer& outer, std::string name) : outer_(outer), name_(std::move(name)) {}

  void onWarning(const std::string& message) override { outer_.onWarning(name_ + ": " + message); }
  [[nodiscard]] bool wantsCancel() const override { return outer_.wantsCancel(); }

 private:
  Observer& outer_;
  std::string name_;
};

/// All outputs of one node share it.
class ItemRunner {
 public:
  ItemRunner(const FilterSpec& filter, Ports inputs, const Parameters& parameters, PortNames wanted, Device device,
             int threads, std::uint64_t seed, Resources resources)
      : filter_(filter),
        inputs_(std::move(inputs)),
        parameters_(filter.resolve(parameters)),
        wanted_(std::move(wanted)),
        layout_(*layoutOfItems(filter, inputs_)),
        memory_(filter.memory ? filter.memory(inputs_, parameters_) : 0),
        cpu_(threads),
        executor_(Executor::of(device, cpu_)),
        seed_(seed),
        resources_(std::move(resources)) {}

  Ports outputsAt(Index index, Observer& observer) {
    const std::scoped_lock lock(mutex_);
    if (!last_ || *last_ > index || index - *last_ - 1 > memory_) {
      kept_.reset();
      last_.reset();
    }
    for (Index next = last_ ? *last_ + 1 : index - std::min(index, memory_); next <= index; ++next) {
      last_.reset();  // a run that fails leaves what it keeps half made
      run(next, observer);
      last_ = next;
    }
    return outputs_;
  }

 private:
  void run(Index index, Observer& observer) {
    const std::string name = layout_.names.empty() ? std::format("frame {}", index) : layout_.labelOf(index);
    const Ports inputs = inputsOfItem(filter_, inputs_, index, observer);
    accountForRows(inputs, index, observer);
    ItemObserver named(observer, name);
    outputs_.clear();
    try {
      outputs_ = executeFitting(filter_, inputs, parameters_, wanted_,
                                {.executor = executor_,
                                 .observer = named,
                                 .seed = seed_ + static_cast<std::uint64_t>(index) * 0x9E3779B97F4A7C15,
                                 .kept = memory_ > 0 ? &kept_ : nullptr,
                                 .resources = resources_});
    } catch (const Cancelled&) {
      throw;
    } catch (const UsageError& error) {
      throw UsageError(std::format("{} on {}: {}", filter_.id, name, error.what()));
    } catch (const std::exception& error) {
      throw Error(std::format("{} on {}: {}", filter_.id, name, error.what()));
    }
  }

  /// Warns of a table that goes whole to each item and, after a pass over all items, of rows that none of them got.
  void accountForRows(const Ports& ofItem, Index index, Observer& observer) {
    if (index == 0) {
      rowsGiven_.clear();
    }
    itemsInTurn_ = index == 0 || index == itemsInTurn_ ? index + 1 : 0;
    for (const auto& [port, data] : inputs_) {
      const auto* table = dataAs<Table>(data);
      if (table == nullptr || filter_.input(port).ofOtherItems || layout_.count == 1) {
        continue;
      }
      const std::size_t left =
          table->rows() - std::min(table->rows(), rowsGiven_[port] += ofItem.get<Table>(port).rows());
      const std::string key = layout_.keyColumn();
      if (index == 0 && ofItem.at(port) == data) {
        observer.onWarning(std::format("'{}' has no column '{}', so every item gets all its rows", port, key));
      } else if (itemsInTurn_ == layout_.count && left > 0) {
        observer.onWarning(
            std::format("{} row(s) of '{}' belong to no item, and are left out; the items go from {} to {}", left, port,
                        layout_.labelOf(0), layout_.labelOf(index)));
      }
    }
  }

  const FilterSpec& filter_;
  Ports inputs_;
  Parameters parameters_;
  PortNames wanted_;
  const Sequence::Layout& layout_;
  Index memory_;
  CpuExecutor cpu_;
  Executor& executor_;
  std::uint64_t seed_;
  Resources resources_;
  std::mutex mutex_;
  std::optional<Index> last_;
  Ports outputs_;
  std::any kept_;
  Index itemsInTurn_ = 0;
  std::map<std::string, std::size_t> rowsGiven_;
};

}  // namespace

const Sequence::Layout* layoutOfItems(const FilterSpec& filter, const Ports& inputs) {
  for (const InputPort& port : filter.inputs) {
    if (const Sequence* sequence = itemsAt(port, inputs)) {
      return &sequence->layout();
    }
  }
  return nullptr;
}

Ports inputsOfItem(const FilterSpec& filter, const Ports& inputs, Index index, Observer& observer) {
  const Sequence::Layout& layout = *layoutOfItems(filter, inputs);
  Ports items;
  for (const auto& [name, data] : inputs) {
    const InputPort& port = filter.input(name);
    if (const Sequence* sequence = itemsAt(port, inputs)) {
      if (port.ofOtherItems) {
        throw UsageError(std::format(
            "'{}' must be one table for all items, with the column 'name' or 'frame', and not a folder", name));
      }
      items[name] = sequence->item(matchIn(sequence->layout(), name, layout, index), observer);
    } else {
      items[name] = rowsOfItem(data, layout, index, port.ofOtherItems ? Rows::Others : Rows::Own);
    }
  }
  return items;
}

Ports executeOnEachItem(const FilterSpec& filter, const Ports& inputs, const Parameters& parameters,
                        const PortNames& wanted, Device device, int threads, std::uint64_t seed,
                        const Resources& resources) {
  const auto runner =
      std::make_shared<ItemRunner>(filter, inputs, parameters, wanted, device, threads, seed, resources);
  Ports outputs;
  for (const std::string& port : wanted) {
    outputs[port] = share(Sequence(
        filter.output(port).type, *layoutOfItems(filter, inputs),
        [runner, port](Index index, Observer& observer) { return runner->outputsAt(index, observer).at(port); }));
  }
  return outputs;
}

}  // namespace voxloom
