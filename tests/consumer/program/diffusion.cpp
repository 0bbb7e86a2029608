#include <itkImageFileReader.h>
#include <itkImageFileWriter.h>
#include <voxloom/diffusion.h>

int main(int, char** arguments) {
  using Series = itk::Image<float, 4>;
  using Tensor = voxloom::DiffusionTensorFilter<Series, itk::Image<float, 3>>;
  const auto reader = itk::ImageFileReader<Series>::New();
  reader->SetFileName(arguments[1]);  // bvals and bvecs are found beside it

  const auto tensor = Tensor::New();
  tensor->SetInput(reader->GetOutput());
  tensor->SetMethod(Tensor::MethodEnum::Wls);
  const auto* directions = tensor->GetV1Output<Series>();
  itk::WriteImage(tensor->GetFaOutput(), arguments[2]);
  itk::WriteImage(directions, arguments[3]);
}
