#include <itkImageFileWriter.h>
#include <voxloom/lensing.h>

int main(int, char** arguments) {
  const auto maps = voxloom::LensingMapsFilter<itk::Image<float, 2>>::New();
  maps->SetModel(arguments[1]);
  maps->SetZSource(2);
  maps->SetField({-40, 40, -40, 40});
  maps->SetSize(512);
  itk::WriteImage(maps->GetConvergenceOutput(), arguments[2]);
}
