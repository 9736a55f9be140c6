#include "sim/run/optimizer_cache.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sim/motion/variants.hpp"
#include "sim/policy/network/products.hpp"
#include "sim/task/mocap_motion.hpp"
#include "sim/task/search_step.hpp"
#include "sim/task/simulated_model.hpp"

namespace kinegraph {
namespace {

constexpr size_t kMostOptimizers = 4;  // a window's, its commit's, the whole horizon's and one more

template <class T, size_t... Methods>
constexpr auto makers(std::index_sequence<Methods...> /*all*/) {
  return std::array{&makeOptimizer<static_cast<Method>(Methods), T>...};
}

Message describe(const Finding& finding, const PlanRequest& request) {
  const int step = request.firstInterval * request.task.stepsPerInterval() + finding.step;
  const double time = step * request.task.model->options.timestep;
  return {fmt::format("Kernel '{}', step {} ({:.3f} s), world {}: {}.", finding.kernel, step, time,
                      finding.world, finding.cause),
          finding.remedy, fmt::format("kernel '{}': {}", finding.kernel, finding.cause), time};
}

}  // namespace

bool samePhysics(const Task& a, const Task& b) {
  return sameSimulatedModel(a, b) && a.uncertainty == b.uncertainty && a.optimizer.seed == b.optimizer.seed &&
         a.optimizer.colliders == b.optimizer.colliders &&
         (!b.trainsPolicy() || a.optimizer.timestep == b.optimizer.timestep);
}

OptimizerCache::OptimizerCache(const Execution& execution, const Task& task, int contactCapacity)
    : execution_(execution),
      device_(openDevice(execution.device, execution.threads)),
      products_(chooseProductForm(device_->info(), execution.precision, execution.products)),
      varied_(variationOf(task)),
      own_{simulatedModel(task)} {
  setContactCapacity(contactCapacity);
}

void OptimizerCache::buildSimulator(Physics& physics) {
  withPrecision(execution_.precision, [&]<class T>(T) {
    Simulator<T> simulator(*device_, *physics.model, contactCapacity_, varied_);
    contactCapacity_ = simulator.contactCapacity();
    physics.simulator = std::move(simulator);
  });
}

void OptimizerCache::setContactCapacity(int capacity) {
  optimizers_.clear();
  contactCapacity_ = capacity;
  coarse_ = {};
  buildSimulator(own_);
}

Task OptimizerCache::taskFor(const Task& task, const SearchShape& shape) {
  if (shape.coarseHold == 0) return task;
  Task coarse = task;
  coarse.interval = task.intervalSeconds();
  const double timestep = coarse.interval / shape.coarseHold;
  if (coarse_.model && coarse_.model->options.timestep == timestep) {
    coarse.model = coarseTaskModel_;
    return coarse;
  }
  std::erase_if(optimizers_, [](const Entry& entry) { return entry.shape.coarseHold != 0; });
  coarse.model = coarseTaskModel_ = std::make_shared<const Model>(searchedModel(task));
  Physics physics{simulatedModel(coarse)};
  buildSimulator(physics);
  coarse_ = std::move(physics);
  return coarse;
}

std::unique_ptr<Optimizer> OptimizerCache::build(const Task& task, const SearchShape& shape) {
  const Task searched = taskFor(task, shape);
  return withPrecision(execution_.precision, [&]<class T>(T) {
    constexpr auto kMakers = makers<T>(std::make_index_sequence<kMethods.size()>());
    const auto& simulator = std::get<Simulator<T>>((shape.coarseHold == 0 ? own_ : coarse_).simulator);
    return kMakers[static_cast<int>(shape.method)](
        {simulator, searched, shape, execution_.pipeline, products_, drivenCapacity_});
  });
}

Optimizer& OptimizerCache::select(const Task& task, const SearchShape& shape) {
  const auto found = std::ranges::find(optimizers_, shape, &Entry::shape);
  if (found == optimizers_.end()) {
    if (optimizers_.size() == kMostOptimizers) optimizers_.pop_back();
    std::unique_ptr<Optimizer> optimizer = build(task, shape);
    optimizers_.push_front({shape, std::move(optimizer)});
  } else if (found != optimizers_.begin()) {
    found->optimizer->pipeline().configure(execution_.pipeline);
    optimizers_.splice(optimizers_.begin(), optimizers_, found);
  }
  return *current();
}

void OptimizerCache::restorePrevious() {
  if (optimizers_.size() > 1)
    optimizers_.splice(optimizers_.begin(), optimizers_, std::next(optimizers_.begin()));
}

void OptimizerCache::configure(const PipelineSettings& settings) {
  if (Optimizer* optimizer = current()) optimizer->pipeline().configure(settings);
  execution_.pipeline = settings;
}

PlanResult OptimizerCache::improveOnce(const SearchShape& shape, const PlanRequest& request,
                                       std::vector<Message>& messages) {
  try {
    select(request.task, shape);
  } catch (const BlockSizeError& error) {
    execution_.pipeline.blockSize.fill(kAutoBlockSize);
    messages.push_back({error.what(), "Every block size is now auto."});
    select(request.task, shape);
  }
  const Task searched = taskFor(request.task, shape);
  const PlanRequest own{searched,    request.plan,       request.memory,  request.firstInterval,
                        request.key, request.stageTimes, request.learned, request.plannedIterations};
  PlanResult result = current()->improve(own);
  if (const auto& finding = current()->pipeline().status().finding)
    messages.push_back(describe(*finding, own));
  if (shape.coarseHold != 0) result.plan = result.plan.resampled(request.plan.hold);
  return result;
}

PlanResult OptimizerCache::improve(const SearchShape& shape, const PlanRequest& request,
                                   std::vector<Message>& messages) {
  PlanResult result;
  retryOnOverflow(contactCapacity_, [&](int capacity) {
    if (capacity != contactCapacity_) {
      capacity = roundUp(capacity + capacity / 4, 4);  // a search goes on to find more, and repeats are dear
      messages.push_back({fmt::format(
          "A world had {} contacts and room for {}; the iteration was repeated with room for {}.",
          result.mostContacts, contactCapacity_, capacity)});
      setContactCapacity(capacity);
    }
    retryOnOverflow(drivenCapacity_, [&](int dofs) {
      if (dofs != std::exchange(drivenCapacity_, dofs)) {
        messages.push_back({fmt::format(
            "A motion moved {} degrees of freedom, with room for {}; the iteration was repeated with more.",
            result.drivenDofs.most, result.drivenDofs.capacity)});
        optimizers_.clear();
      }
      result = improveOnce(shape, request, messages);
      return result.drivenDofs;
    });
    return ContactUse{result.mostContacts, contactCapacity_};
  });
  return result;
}

}  // namespace kinegraph
