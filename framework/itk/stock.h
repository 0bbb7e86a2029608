#pragma once

// Stock ITK filters in the body of a Voxloom filter. Nothing is copied on the way in or out.

#include <itkCommand.h>
#include <itkProcessObject.h>

#include <cmath>
#include <format>

#include "framework/data/image_ops.h"
#include "framework/filter/call.h"
#include "framework/itk/image_access.h"

namespace voxloom {

/// The image must have TImage's pixel type. ITK may not write to it.
template <class TImage>
TImage::Pointer toItk(const Image& image) {
  const typename TImage::Pointer converted = TImage::New();
  ItkImageAccessTo<TImage>::get().setInformation(*converted, image.info());
  ItkImageAccessTo<TImage>::get().adopt(*converted, image);
  return converted;
}

template <class TImage>
Image fromItk(TImage* image) {
  return ItkImageAccessTo<TImage>::get().borrow(*image);
}

/// Calls `work.template operator()<Axes>()` with the image's 2 or 3 axes, and turns ITK's exceptions into Errors.
template <class Work>
auto withAxesOf(const ImageInfo& info, const Work& work) {
  try {
    return info.size[2] > 1 ? work.template operator()<3>() : work.template operator()<2>();
  } catch (const itk::ProcessAborted&) {
    throw Cancelled();
  } catch (const itk::ExceptionObject& error) {
    const std::string_view message = error.GetDescription();
    const std::size_t afterAddress = message.find("): ");
    throw Error(std::format("ITK refused it: {}",
                            message.substr(afterAddress == std::string_view::npos ? 0 : afterAddress + 3)));
  }
}

/// Gives stock filters the call's threads, progress and cancel.
class StockRunner {
 public:
  explicit StockRunner(Call& call) : call_(call) {}

  /// The filters that follow cover this share of the call's progress.
  void span(double from, double to) {
    from_ = from;
    to_ = to;
  }

  /// A filter that leaves its input as it is.
  template <class TFilter>
  TFilter::Pointer make() {
    const typename TFilter::Pointer filter = TFilter::New();
    if constexpr (requires { filter->InPlaceOff(); }) {
      filter->InPlaceOff();
    }
    filter->GetMultiThreader()->SetMaximumNumberOfThreads(static_cast<unsigned>(call_.executor().coreEquivalents()));
    watch(*filter, false);
    return filter;
  }

  /// Runs the last filter of a chain, whose progress stands for all of it.
  template <class TFilter>
  Image finish(const itk::SmartPointer<TFilter>& filter) {
    watch(*filter, true);
    filter->Update();
    report(1);
    return fromItk(filter->GetOutput());
  }

  /// It throws if the call is cancelled.
  void report(double fraction) {
    reached_ = std::max(reached_, std::lerp(from_, to_, std::clamp(fraction, 0.0, 1.0)));
    call_.progress(reached_);
  }

 private:
  /// ITK reports progress from destructors too, so only an iteration's observer may throw.
  void watch(itk::ProcessObject& filter, bool showsProgress) {
    filter.AddObserver(itk::IterationEvent(), [this](const itk::EventObject&) { report(0); });
    filter.AddObserver(itk::ProgressEvent(), [this, &filter, showsProgress](const itk::EventObject&) {
      try {
        report(showsProgress ? filter.GetProgress() : 0);
      } catch (const Cancelled&) {
        filter.AbortGenerateDataOn();
      }
    });
  }

  Call& call_;
  double from_ = 0;
  double to_ = 1;
  double reached_ = 0;
};

}  // namespace voxloom
