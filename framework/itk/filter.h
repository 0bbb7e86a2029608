#pragma once

// Any Voxloom filter as an ITK filter:
//
//   auto blur = voxloom::ItkFilter<Volume, Volume>::New("image.gaussian");
//   blur->SetInput(reader->GetOutput());
//   blur->SetParameter("sigma", 2.0);
//   writer->SetInput(blur->GetOutput());

#include <itkImageToImageFilter.h>

#include "framework/host.h"
#include "framework/itk/bridge.h"
#include "framework/itk/handover.h"

namespace voxloom {

/// Base is an itk::ImageToImageFilter, an itk::ImageSource or a plain itk::ProcessObject.
template <class Base>
class ItkAdapter : public Base, public ItkBridge {
 public:
  using Self = ItkAdapter;
  using Superclass = Base;
  using Pointer = itk::SmartPointer<Self>;
  using ConstPointer = itk::SmartPointer<const Self>;

  /// `output` names the port that GetOutput() gives; by default it is the filter's first image.
  static Pointer New(std::string_view id, const std::string& output = {},
                     const Registry& registry = defaultRegistry()) {
    return make<Self>(id, output, registry);
  }

  /// Only New can call it.
  explicit ItkAdapter(const Binding& binding) : ItkBridge(static_cast<itk::ProcessObject&>(*this), binding) {
    if constexpr (hasOutput) {
      outputs_[binding.output] = {.key = this->GetPrimaryOutputName(),
                                  .access = &ItkImageAccessTo<typename Base::OutputImageType>::get()};
    } else {
      this->SetPrimaryOutput(ItkData::New());  // which Update pulls
    }
    if constexpr (hasInput) {
      inputs_[binding.input] = {.key = this->GetPrimaryInputName(),
                                .access = &ItkImageAccessTo<typename Base::InputImageType>::get()};
    }
    for (const OutputPort& port : filter().outputs) {
      if (port.type != Image::typeName) {
        itk::ProcessObject::SetOutput(port.name, ItkData::New());
      }
    }
  }

  [[nodiscard]] const char* GetNameOfClass() const override { return "VoxloomFilter"; }

  /// Connects any image input by name, or with null disconnects it. SetInput(image) connects the first.
  template <class TImage>
  void SetNamedInput(const std::string& port, const TImage* image) {
    const std::string name = imageInput(port);
    Slot& slot = inputs_.try_emplace(name, Slot{.key = name}).first->second;
    slot.access = &ItkImageAccessTo<TImage>::get();
    itk::ProcessObject::SetInput(slot.key, const_cast<TImage*>(image));  // as ITK's own SetInput does
  }

  template <class TImage>
  void SetNamedInput(const std::string& port, const itk::SmartPointer<TImage>& image) {
    SetNamedInput(port, image.GetPointer());
  }

  /// Any image output by name. Beside the first, only those that have been asked for in this way are computed.
  /// If the filter is current, it runs again for a new one.
  template <class TImage>
  TImage* GetNamedOutput(const std::string& port) {
    const std::string name = imageOutput(port);
    const auto [slot, added] =
        outputs_.try_emplace(name, Slot{.key = name, .access = &ItkImageAccessTo<TImage>::get()});
    if (added) {
      const bool isCurrent = this->GetPrimaryOutput()->GetUpdateMTime() > this->GetMTime();
      itk::ProcessObject::SetOutput(name, TImage::New());
      if (isCurrent) {
        this->Update();
      }
    }
    auto* image = dynamic_cast<TImage*>(itk::ProcessObject::GetOutput(slot->second.key));
    if (image == nullptr) {
      guarded([&] { throw UsageError("the output '" + name + "' already has another image type"); });
    }
    return image;
  }

  void UpdateOutputData(itk::DataObject* output) override {
    const Handover handover(*this);
    if (!hasHandedOver(output)) {
      Base::UpdateOutputData(output);
    }
  }

  void EnlargeOutputRequestedRegion(itk::DataObject* output) override { spreadRequest(*output); }

  using Base::MakeOutput;
  itk::DataObject::Pointer MakeOutput(const itk::ProcessObject::DataObjectIdentifierType& key) override {
    const auto slot = outputs_.find(key);
    if (slot != outputs_.end()) {
      return slot->second.access->make();
    }
    return hasOutput && key == this->GetPrimaryOutputName() ? Base::MakeOutput(key)
                                                            : itk::DataObject::Pointer(ItkData::New());
  }

 protected:
  template <class Made>
  static itk::SmartPointer<Made> make(std::string_view id, const std::string& output = {},
                                      const Registry& registry = defaultRegistry()) {
    itk::SmartPointer<Made> adapter = new Made(bind(registry, id, hasInput, hasOutput, output));
    adapter->UnRegister();
    return adapter;
  }

  /// Grids are compared in generateInformation, which allows for the rounding in files' headers.
  void VerifyInputInformation() const override {}
  void GenerateOutputRequestedRegion(itk::DataObject* /*output*/) override {}

  void GenerateOutputInformation() override {
    guarded([this] { generateInformation(); });
  }
  void GenerateInputRequestedRegion() override {
    guarded([this] { requestInputs(); });
  }
  void GenerateData() override {
    guarded([this] { generateData(); });
  }

  Links inputLinks() override {
    return linked(inputs_, [this](const std::string& key) { return itk::ProcessObject::GetInput(key); });
  }
  Links outputLinks() override {
    return linked(outputs_, [this](const std::string& key) { return itk::ProcessObject::GetOutput(key); });
  }
  void connectData(const std::string& port, ItkData* data) override { itk::ProcessObject::SetInput(port, data); }
  ItkData* dataInput(const std::string& port) override {
    return static_cast<ItkData*>(itk::ProcessObject::GetInput(port));
  }
  ItkData* dataOutput(const std::string& port) override {
    return static_cast<ItkData*>(itk::ProcessObject::GetOutput(port));
  }

 private:
  struct Slot {
    /// ITK's name for it.
    std::string key;
    const ItkImageAccess* access = nullptr;
  };
  using Slots = std::map<std::string, Slot>;
  static constexpr bool hasInput = requires { typename Base::InputImageType; };
  static constexpr bool hasOutput = requires { typename Base::OutputImageType; };

  template <class Find>
  static Links linked(const Slots& slots, const Find& find) {
    Links links;
    for (const auto& [port, slot] : slots) {
      if (itk::DataObject* image = find(slot.key)) {
        links[port] = {.image = image, .access = slot.access};
      }
    }
    return links;
  }

  Slots inputs_;
  Slots outputs_;
};

template <class TInputImage, class TOutputImage = TInputImage>
using ItkFilter = ItkAdapter<itk::ImageToImageFilter<TInputImage, TOutputImage>>;

/// For filters that take no image.
template <class TOutputImage>
using ItkSource = ItkAdapter<itk::ImageSource<TOutputImage>>;

/// For filters that give no image. It serves any other too, with images connected by name.
using ItkProcess = ItkAdapter<itk::ProcessObject>;

}  // namespace voxloom
