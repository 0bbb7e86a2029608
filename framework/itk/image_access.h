#pragma once

#include <itkImage.h>
#include <itkVectorImage.h>

#include "framework/data/image.h"

namespace voxloom {

/// One kind of ITK image, seen without its type, so that the adapter's logic is compiled once and not by each user.
class ItkImageAccess {
 public:
  ItkImageAccess() = default;
  ItkImageAccess(const ItkImageAccess&) = delete;
  ItkImageAccess& operator=(const ItkImageAccess&) = delete;
  virtual ~ItkImageAccess() = default;

  enum class Extent : std::uint8_t { Largest, Buffered, Requested };

  [[nodiscard]] virtual itk::DataObject::Pointer make() const = 0;
  /// An itk::VectorImage that has no length yet has 0 components.
  [[nodiscard]] virtual ImageInfo describe(const itk::DataObject& image, Extent extent) const = 0;
  [[nodiscard]] virtual bool hasVariableComponents() const = 0;
  /// The region's fourth axis is whole.
  virtual void request(itk::DataObject& image, const Region& region) const = 0;
  virtual void setInformation(itk::DataObject& image, const ImageInfo& info) const = 0;

  /// These two share the memory and its ownership. No pixel is copied.
  [[nodiscard]] virtual Image borrow(itk::DataObject& image) const = 0;
  virtual void adopt(itk::DataObject& image, const Image& pixels) const = 0;
  /// Buffers the requested region, and lends it. As in stock filters, a buffer that was there is used again.
  [[nodiscard]] virtual Image allocate(itk::DataObject& image) const = 0;
};

/// An ITK pixel container over a Voxloom image's host memory, which it keeps alive.
template <class Element>
class SharedPixels : public itk::ImportImageContainer<itk::SizeValueType, Element> {
 public:
  static itk::SmartPointer<SharedPixels> New(const Image& image) {
    itk::SmartPointer<SharedPixels> container = new SharedPixels(image);
    container->UnRegister();
    return container;
  }

 private:
  explicit SharedPixels(const Image& image) : image_(image.onHostOnly()) {
    this->SetImportPointer(static_cast<Element*>(image_.writeOnHost()), image_.info().bytes() / sizeof(Element));
  }

  Image image_;
};

/// Where an ITK image's fourth axis begins, which an ImageInfo holds in its metadata.
struct FirstVolume {
  static constexpr std::string_view key = "itk first volume";

  Index index = 0;
  double origin = 0;
  Index volumes = 0;

  /// It holds for as long as the number of volumes does.
  static FirstVolume of(const ImageInfo& info) {
    const auto found = info.metadata.find(key);
    const auto* kept = found == info.metadata.end() ? nullptr : std::any_cast<FirstVolume>(&found->second);
    return kept != nullptr && kept->volumes == info.volumes() ? *kept : FirstVolume();
  }
};

/// For itk::VectorImage, and for itk::Image of a number or of a fixed array such as itk::Vector or itk::RGBPixel.
template <class TImage>
class ItkImageAccessTo final : public ItkImageAccess {
  static constexpr int axes = TImage::ImageDimension;
  static constexpr int spatialAxes = std::min(axes, 3);
  static_assert(axes >= 2 && axes <= 4, "Voxloom's images have 2 to 4 axes");

  using Element = TImage::InternalPixelType;
  using Number = itk::NumericTraits<Element>::ValueType;
  static constexpr bool variable = std::is_same_v<TImage, itk::VectorImage<Element, axes>>;

 public:
  static const ItkImageAccess& get() {
    static const ItkImageAccessTo access;
    return access;
  }

  [[nodiscard]] itk::DataObject::Pointer make() const override { return TImage::New().GetPointer(); }
  [[nodiscard]] bool hasVariableComponents() const override { return variable; }

  [[nodiscard]] ImageInfo describe(const itk::DataObject& object, Extent extent) const override {
    const auto& image = static_cast<const TImage&>(object);
    const std::array regions{image.GetLargestPossibleRegion(), image.GetBufferedRegion(), image.GetRequestedRegion()};
    const auto& region = regions.at(static_cast<std::size_t>(extent));
    ImageInfo info{.type = pixelTypeOf<Number>(),
                   .components = static_cast<int>(image.GetNumberOfComponentsPerPixel()),
                   .axes = axes};
    info.geometry.located = true;
    for (int axis = 0; axis < axes; ++axis) {
      info.size[axis] = static_cast<Index>(region.GetSize(axis));
    }
    for (int axis = 0; axis < spatialAxes; ++axis) {
      info.start[axis] = region.GetIndex(axis);
      info.geometry.spacing[axis] = image.GetSpacing()[axis];
      info.geometry.origin[axis] = image.GetOrigin()[axis];
      for (int row = 0; row < spatialAxes; ++row) {
        info.geometry.direction[row][axis] = image.GetDirection()[row][axis];
      }
    }
    if constexpr (axes == 4) {
      info.geometry.volumeSpacing = image.GetSpacing()[3];
      info.metadata.emplace(FirstVolume::key, FirstVolume{region.GetIndex(3), image.GetOrigin()[3], info.volumes()});
    }
    return info;
  }

  void request(itk::DataObject& object, const Region& region) const override {
    auto& image = static_cast<TImage&>(object);
    image.SetRequestedRegion(placed(image.GetLargestPossibleRegion(), region));
  }

  void setInformation(itk::DataObject& object, const ImageInfo& info) const override {
    auto& image = static_cast<TImage&>(object);
    typename TImage::RegionType whole;
    auto spacing = itk::MakeFilled<typename TImage::SpacingType>(info.geometry.volumeSpacing);
    typename TImage::PointType origin{};
    auto direction = TImage::DirectionType::GetIdentity();
    whole.SetSize(axes - 1, info.size[axes - 1]);
    for (int axis = 0; axis < spatialAxes; ++axis) {
      spacing[axis] = info.geometry.spacing[axis];
      origin[axis] = info.geometry.origin[axis];
      for (int row = 0; row < spatialAxes; ++row) {
        direction[row][axis] = info.geometry.direction[row][axis];
      }
    }
    if constexpr (axes == 4) {
      whole.SetIndex(3, FirstVolume::of(info).index);
      origin[3] = FirstVolume::of(info).origin;
    }
    whole = placed(whole, info.region());
    if (whole != image.GetLargestPossibleRegion()) {
      // Stock ITK keeps the old request, and so silently crops a larger input.
      image.SetLargestPossibleRegion(whole);
      image.SetRequestedRegion(whole);
    }
    image.SetSpacing(spacing);
    image.SetOrigin(origin);
    image.SetDirection(direction);
    image.SetNumberOfComponentsPerPixel(info.components);
  }

  [[nodiscard]] Image borrow(itk::DataObject& object) const override {
    const typename TImage::PixelContainerPointer container = static_cast<TImage&>(object).GetPixelContainer();
    return {describe(object, Extent::Buffered),
            std::shared_ptr<void>(container->GetBufferPointer(), [container](void*) {})};
  }

  void adopt(itk::DataObject& object, const Image& pixels) const override {
    auto& image = static_cast<TImage&>(object);
    image.SetBufferedRegion(placed(image.GetLargestPossibleRegion(), pixels.info().region()));
    image.SetPixelContainer(SharedPixels<Element>::New(pixels));
  }

  [[nodiscard]] Image allocate(itk::DataObject& object) const override {
    auto& image = static_cast<TImage&>(object);
    const ImageInfo info = describe(object, Extent::Requested);
    const auto& container = *image.GetPixelContainer();
    if (container.GetReferenceCount() == 1 && container.Capacity() * sizeof(Element) < info.bytes()) {
      adopt(object, Image(info, allocateHost(info.bytes())));  // pooled, and on huge pages
    } else {
      image.SetBufferedRegion(placed(image.GetLargestPossibleRegion(), info.region()));
      image.Allocate();
    }
    return borrow(object);
  }

 private:
  static TImage::RegionType placed(TImage::RegionType whole, const Region& region) {
    for (int axis = 0; axis < spatialAxes; ++axis) {
      whole.SetIndex(axis, region.start[axis]);
      whole.SetSize(axis, region.size[axis]);
    }
    return whole;
  }
};

}  // namespace voxloom
