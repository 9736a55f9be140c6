#include "sim/device/define_kernel.hpp"
#include "sim/policy/network/network_kernels.hpp"
#include "sim/policy/ppo_kernels.hpp"
#include "sim/policy/shac_kernels.hpp"

namespace kinegraph {

KG_DEFINE_BOTH(PlainProduct);
KG_DEFINE_BOTH(BlendWeights);
KG_DEFINE_BOTH(LearnWeights);
KG_DEFINE_BOTH(Observe);
KG_DEFINE_BOTH(Decide);
KG_DEFINE_BOTH(ResetEpisodes);
KG_DEFINE_BOTH(EndEpisodes);
KG_DEFINE_BOTH(WeighReturns);
KG_DEFINE_BOTH(SeedWindow);
KG_DEFINE_BOTH(PullHistory);
KG_DEFINE_BOTH(PullObservation);
KG_DEFINE_BOTH(PullAction);
KG_DEFINE_BOTH(CriticError);
KG_DEFINE_BOTH(FollowFeature);
KG_DEFINE_BOTH(EstimateAdvantages);
KG_DEFINE_BOTH(SumWorlds);
KG_DEFINE_BOTH(SumDivergences);
KG_DEFINE_BOTH(PpoErrors);

}  // namespace kinegraph
