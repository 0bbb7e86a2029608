#pragma once

#include <itkDataObject.h>

#include "framework/filter/ports.h"

namespace voxloom {

/// Data that is not an image, such as a table or a lens model, in an ITK pipeline.
class ItkData : public itk::DataObject {
 public:
  using Pointer = itk::SmartPointer<ItkData>;

  static Pointer New(DataPtr data = nullptr) {
    Pointer made = new ItkData;
    made->UnRegister();
    made->Set(std::move(data));
    return made;
  }

  [[nodiscard]] const char* GetNameOfClass() const override { return "VoxloomData"; }

  /// Null until its filter has run.
  [[nodiscard]] const DataPtr& Get() const { return data_; }

  template <class T>
  [[nodiscard]] const T& As() const {
    const T* data = dataAs<T>(data_);
    if (data == nullptr) {
      throw itk::ExceptionObject(__FILE__, __LINE__,
                                 "it is no " + std::string(T::typeName) + ", or Update has not been called");
    }
    return *data;
  }

  void Set(DataPtr data) {
    data_ = std::move(data);
    Modified();
  }

 private:
  ItkData() = default;

  DataPtr data_;
};

}  // namespace voxloom
