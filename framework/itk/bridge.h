#pragma once

#include <itkProcessObject.h>

#include "framework/filter/device_choice.h"
#include "framework/itk/image_access.h"
#include "framework/plugin/registry.h"

namespace voxloom {

/// The part of the ITK adapter that does not depend on image types. Its public members are the adapter's own.
///
/// Every output is on the host once its filter has run, so any stock filter or GetPixel may follow. A copy on the GPU
/// is handed to the next Voxloom filter only within the Update that made it, when nothing can have changed it.
class ItkBridge {
 public:
  ItkBridge(const ItkBridge&) = delete;
  ItkBridge& operator=(const ItkBridge&) = delete;
  virtual ~ItkBridge();

  void SetParameter(const std::string& name, const Value& value);
  /// "auto" (the default), "cpu", "cuda" or "cuda:N".
  void SetDevice(std::string_view device);
  void SetSeed(std::uint64_t seed);
  /// Where the last run took place.
  [[nodiscard]] Device GetDeviceUsed() const { return deviceUsed_; }

  /// For inputs that are not ITK images, such as b-values.
  void SetInputData(const std::string& port, DataPtr data);
  void SetInputFile(const std::string& port, const std::filesystem::path& path);
  /// An output that is not an image, after Update.
  [[nodiscard]] DataPtr GetOutputData(const std::string& port) const;

 protected:
  struct Link {
    itk::DataObject* image;
    const ItkImageAccess* access;
  };
  using Links = std::map<std::string, Link>;

  /// Marks the span of an outermost Update.
  class UpdateScope {
   public:
    UpdateScope();
    UpdateScope(const UpdateScope&) = delete;
    UpdateScope& operator=(const UpdateScope&) = delete;
    ~UpdateScope();
  };

  /// What an adapter is made from. It is found first, since an ITK object must not throw from its constructor.
  struct Binding {
    const FilterSpec* filter = nullptr;
    std::string input;
    std::string output;
  };
  static Binding bind(const Registry& registry, std::string_view id, bool withInput, const std::string& output);

  ItkBridge(itk::ProcessObject& owner, const Registry& registry, const FilterSpec& filter);

  /// Throws an itk::ExceptionObject in place of any other, since that is what ITK's users catch.
  void guarded(const std::function<void()>& action) const;

  /// The name of the image input, or output, that is given; or of the first if the name is empty.
  [[nodiscard]] std::string imageInput(const std::string& port) const;
  [[nodiscard]] std::string imageOutput(const std::string& port) const;

  /// The images that are connected, by port.
  virtual Links inputLinks() = 0;
  virtual Links outputLinks() = 0;

  void generateInformation();
  void spreadRequest(const itk::DataObject& asked);
  void requestInputs();
  void generateData();

 private:
  [[nodiscard]] Ports withData(Ports images) const;
  [[nodiscard]] static std::filesystem::path sourceOf(const itk::DataObject& image);
  /// Such a mask is requested whole.
  [[nodiscard]] bool isInOtherOrder(const std::string& port) const;
  [[nodiscard]] Ports inputPixels();

  itk::ProcessObject& owner_;
  const Registry& registry_;
  const FilterSpec* filter_;
  Parameters parameters_;
  Ports givenData_;
  DeviceRequest device_;
  Device deviceUsed_;
  std::uint64_t seed_ = defaultSeed;

  /// All inputs, the images without their pixels.
  Ports headers_;
  std::map<const itk::DataObject*, std::filesystem::path> outputSources_;
  Region requested_;
  Ports outputData_;
};

}  // namespace voxloom
