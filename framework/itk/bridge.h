#pragma once

#include <itkProcessObject.h>

#include "framework/filter/device_choice.h"
#include "framework/itk/data.h"
#include "framework/itk/image_access.h"
#include "framework/plugin/registry.h"

namespace voxloom {

/// The part of the ITK adapter that does not depend on image types. Its public members are the adapter's own.
class ItkBridge {
 public:
  ItkBridge(const ItkBridge&) = delete;
  ItkBridge& operator=(const ItkBridge&) = delete;
  virtual ~ItkBridge();

  void SetParameter(const std::string& name, const Value& value);
  [[nodiscard]] Value GetParameter(const std::string& name) const;
  /// "auto" (the default), "cpu", "cuda" or "cuda:N".
  void SetDevice(std::string_view device);
  void SetSeed(std::uint64_t seed);
  /// Whether a filter that writes files may replace them.
  void SetOverwrite(bool overwrite) { overwrite_ = overwrite; }
  /// Where the last run took place.
  [[nodiscard]] Device GetDeviceUsed() const { return deviceUsed_; }

  /// For inputs that are not ITK images, such as b-values. Null disconnects one.
  void SetInputData(const std::string& port, const ItkData* data);
  void SetInputData(const std::string& port, const DataPtr& data);
  void SetInputFile(const std::string& port, const std::filesystem::path& path);
  /// An output that is not an image, to connect to another filter or to read after Update.
  ItkData* GetDataOutput(const std::string& port);
  /// What that holds.
  [[nodiscard]] DataPtr GetOutputData(const std::string& port);

 protected:
  struct Link {
    itk::DataObject* image;
    const ItkImageAccess* access;
  };
  using Links = std::map<std::string, Link>;

  /// What an adapter is made from. It is found first, since an ITK object must not throw from its constructor.
  struct Binding {
    const Registry* registry = nullptr;
    const FilterSpec* filter = nullptr;
    std::string input;
    std::string output;
  };
  static Binding bind(const Registry& registry, std::string_view id, bool withInput, bool withOutput,
                      const std::string& output);

  ItkBridge(itk::ProcessObject& owner, const Binding& binding);

  [[nodiscard]] const FilterSpec& filter() const { return *filter_; }

  /// Throws an itk::ExceptionObject in place of any other, since that is what ITK's users catch.
  void guarded(const std::function<void()>& action) const;

  /// The name of the image input, or output, that is given; or of the first if the name is empty.
  [[nodiscard]] std::string imageInput(const std::string& port) const;
  [[nodiscard]] std::string imageOutput(const std::string& port) const;

  /// The images that are connected, by port.
  virtual Links inputLinks() = 0;
  virtual Links outputLinks() = 0;

  /// The others, which ITK knows by their ports' names.
  virtual void connectData(const std::string& port, ItkData* data) = 0;
  virtual ItkData* dataInput(const std::string& port) = 0;
  virtual ItkData* dataOutput(const std::string& port) = 0;

  void generateInformation();
  void spreadRequest(const itk::DataObject& asked);
  void requestInputs();
  /// Whether this Update has made that output already, and kept it from ITK.
  [[nodiscard]] bool hasHandedOver(const itk::DataObject* output);
  void generateData();

 private:
  [[nodiscard]] Ports withData(Ports images);
  [[nodiscard]] static std::filesystem::path sourceOf(const itk::DataObject& image);
  /// Such a mask is requested whole.
  [[nodiscard]] bool isInOtherOrder(const std::string& port) const;
  [[nodiscard]] Image requestedPixels(const Link& link);
  [[nodiscard]] Ports inputPixels();
  [[nodiscard]] Ports compute(const Ports& inputs, const Ports& targets);

  itk::ProcessObject& owner_;
  const Registry& registry_;
  const FilterSpec* filter_;
  Parameters parameters_;
  DeviceRequest device_;
  Device deviceUsed_;
  std::uint64_t seed_ = defaultSeed;
  bool overwrite_ = false;
  /// Of the outputs that are not images.
  PortNames askedFor_;

  /// All inputs, the images without their pixels.
  Ports headers_;
  /// As the filter declares them.
  std::map<const itk::DataObject*, ImageInfo> outputShapes_;
  /// Nothing for all.
  std::optional<Region> requested_;
};

}  // namespace voxloom
