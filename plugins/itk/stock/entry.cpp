#include "plugins/itk/stock/bodies.h"

void voxloom::stock::voxloomRunStock(Call& call, const AnyParams& params) {
  std::visit([&](const auto& own) { run(call, own); }, params);
}
