#include <itkImageFileReader.h>
#include <itkImageFileWriter.h>
#include <voxloom/itk.h>

int main(int, char** arguments) {
  using Volume = itk::Image<float, 3>;
  const auto filter = voxloom::ItkFilter<Volume>::New("itk.anisotropic-diffusion");  // by its id
  filter->SetInput(itk::ReadImage<Volume>(arguments[1]));
  filter->SetParameter("iterations", 5);

  const auto edges = voxloom::ItkCannyFilter<Volume, itk::Image<std::uint8_t, 3>>::New();
  edges->SetInput(filter->GetOutput());
  itk::WriteImage(edges->GetOutput(), arguments[2]);
}
