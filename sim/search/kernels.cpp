#include "sim/device/define_kernel.hpp"
#include "sim/search/ensemble_kernels.hpp"
#include "sim/search/gradient_kernels.hpp"
#include "sim/search/ilqg_kernels.hpp"
#include "sim/search/mean_transitions.hpp"

namespace kinegraph {

KG_DEFINE_BOTH(Draw);
KG_DEFINE_BOTH(Rank);
KG_DEFINE_BOTH(AverageElite);
KG_DEFINE_BOTH(DrawForEach);
KG_DEFINE_BOTH(WeighDraws);
KG_DEFINE_BOTH(CompareVariants);
KG_DEFINE_BOTH(StepAlongDraws);
KG_DEFINE_BOTH(SeedBackward);
KG_DEFINE_BOTH(GatherGradient);
KG_DEFINE_BOTH(AdamStep);
KG_DEFINE_BOTH(MoveCentre);
KG_DEFINE_BOTH(Adopt);
KG_DEFINE_BOTH(ChainSteps);
KG_DEFINE_BOTH(AverageTransitions);
KG_DEFINE_BOTH(Riccati);
KG_DEFINE_BOTH(ChooseStep);

}  // namespace kinegraph
