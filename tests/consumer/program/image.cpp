#include <itkImageFileReader.h>
#include <itkImageFileWriter.h>
#include <voxloom/image.h>

int main(int, char** arguments) {
  using Volume = itk::Image<float, 3>;
  const auto median = voxloom::ImageMedianFilter<Volume>::New();
  median->SetInput(itk::ReadImage<Volume>(arguments[1]));
  median->SetRadius(1);
  median->ReleaseDataFlagOn();  // its pixels need not leave the GPU

  const auto blur = voxloom::ImageGaussianFilter<Volume>::New();
  blur->SetInput(median->GetOutput());
  blur->SetSigma(2.0);
  itk::WriteImage(blur->GetOutput(), arguments[2]);
}
