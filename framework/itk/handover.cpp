#include "framework/itk/handover.h"

#include <algorithm>
#include <map>
#include <set>

namespace voxloom {
namespace {

struct Offer {
  /// Held, so that no other image can get its address.
  itk::DataObject::ConstPointer output;
  Image pixels;
};

struct CurrentUpdate {
  Handover* innermost = nullptr;
  std::map<const itk::DataObject*, Offer> offers;
};

CurrentUpdate& currentUpdate() {
  thread_local CurrentUpdate update;
  return update;
}

/// How many of the filters that `last` depends on, itself included, take that input.
int readersOf(const itk::DataObject& image, itk::ProcessObject& last) {
  int readers = 0;
  std::set<itk::ProcessObject*> seen{&last};
  for (std::vector waiting{&last}; !waiting.empty();) {
    const auto inputs = waiting.back()->GetInputs();
    waiting.pop_back();
    readers += std::ranges::count(inputs, &image, &itk::DataObject::Pointer::GetPointer) > 0 ? 1 : 0;
    for (const itk::DataObject::Pointer& input : inputs) {
      itk::ProcessObject* source = input == nullptr ? nullptr : input->GetSource().GetPointer();
      if (source != nullptr && seen.insert(source).second) {
        waiting.push_back(source);
      }
    }
  }
  return readers;
}

}  // namespace

Handover::Handover(itk::ProcessObject& filter)
    : filter_(filter), consumer_(std::exchange(currentUpdate().innermost, this)) {}

Handover::~Handover() {
  currentUpdate().innermost = consumer_;
  // Others may lie in a stock filter's inner pipeline, whose code is free to write to them.
  const auto isAwaited = [&](const itk::DataObject& output) {
    for (const Handover* outer = consumer_; outer != nullptr; outer = outer->consumer_) {
      if (readersOf(output, outer->filter_) > 0) {
        return true;
      }
    }
    return false;
  };
  std::erase_if(currentUpdate().offers,
                [&](const auto& offer) { return offer.first->GetDataReleased() || !isAwaited(*offer.first); });
}

bool Handover::isUnseen(const itk::DataObject& output) {
  const Handover& producer = *currentUpdate().innermost;
  if (producer.consumer_ == nullptr || !output.ShouldIReleaseData() || producer.filter_.HasObserver(itk::EndEvent())) {
    return false;
  }
  itk::ProcessObject& consumer = producer.consumer_->filter_;
  return std::ranges::count(consumer.GetInputs(), &output, &itk::DataObject::Pointer::GetPointer) > 0 &&
         !consumer.HasObserver(itk::StartEvent()) && !consumer.HasObserver(itk::EndEvent()) &&
         readersOf(output, consumer) == 1;
}

void Handover::offer(const itk::DataObject& output, const Image& pixels) {
  // An observer may write to the output.
  if (!currentUpdate().innermost->filter_.HasObserver(itk::EndEvent())) {
    currentUpdate().offers.insert_or_assign(&output, Offer{.output = &output, .pixels = pixels});
  }
}

void Handover::withdraw(const itk::DataObject& output) { currentUpdate().offers.erase(&output); }

std::optional<Image> Handover::offered(const itk::DataObject& output) {
  const auto found = currentUpdate().offers.find(&output);
  // A stock filter that works in place has released it.
  return found == currentUpdate().offers.end() || output.GetDataReleased() ? std::nullopt
                                                                           : std::optional(found->second.pixels);
}

}  // namespace voxloom
