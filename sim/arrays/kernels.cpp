#include "sim/arrays/episode_kernels.hpp"
#include "sim/arrays/rollout_kernels.hpp"
#include "sim/device/define_kernel.hpp"

namespace kinegraph {

KG_DEFINE_BOTH(AdmitKernel);
KG_DEFINE_KERNEL(ReportKernel);
KG_DEFINE_BOTH(PublishKernel);
KG_DEFINE_BOTH(PublishSensorsKernel);
KG_DEFINE_BOTH(SeedSensorsKernel);
KG_DEFINE_BOTH(SeedStatesKernel);
KG_DEFINE_BOTH(PublishGradientKernel);
KG_DEFINE_BOTH(SpoilKernel);
KG_DEFINE_BOTH(ImportEpisodesKernel);
KG_DEFINE_BOTH(ExportEpisodesKernel);
KG_DEFINE_BOTH(ActKernel);
KG_DEFINE_BOTH(JudgeKernel);

}  // namespace kinegraph
