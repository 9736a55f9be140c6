#include "sim/run/optimizer_cache.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sim/policy/network/products.hpp"

namespace kinegraph {
namespace {

constexpr size_t kMostOptimizers = 3;  // a window's, the whole horizon's and one more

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

OptimizerCache::OptimizerCache(const Execution& execution, std::shared_ptr<const Model> model,
                               int contactCapacity)
    : execution_(execution),
      model_(std::move(model)),
      device_(openDevice(execution.device, execution.threads)),
      products_(chooseProductForm(device_->info(), execution.precision, execution.products)) {
  buildSimulator(contactCapacity);
}

void OptimizerCache::buildSimulator(int contactCapacity) {
  optimizers_.clear();
  withPrecision(execution_.precision, [&]<class T>(T) {
    Simulator<T> simulator(*device_, *model_, contactCapacity);
    contactCapacity_ = simulator.contactCapacity();
    simulator_ = std::move(simulator);
  });
}

std::unique_ptr<Optimizer> OptimizerCache::build(const Task& task, const SearchShape& shape) const {
  return withPrecision(execution_.precision, [&]<class T>(T) {
    constexpr auto kMakers = makers<T>(std::make_index_sequence<kMethods.size()>());
    return kMakers[static_cast<int>(shape.method)](
        {std::get<Simulator<T>>(simulator_), task, shape, execution_.pipeline, products_, drivenCapacity_});
  });
}

Optimizer& OptimizerCache::select(const Task& task, const SearchShape& shape) {
  const auto found = std::ranges::find(optimizers_, shape, &Entry::shape);
  if (found == optimizers_.end()) {
    if (optimizers_.size() == kMostOptimizers) optimizers_.pop_back();
    optimizers_.push_front({shape, build(task, shape)});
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
  PlanResult result = current()->improve(request);
  if (const auto& finding = current()->pipeline().status().finding)
    messages.push_back(describe(*finding, request));
  return result;
}

PlanResult OptimizerCache::improve(const SearchShape& shape, const PlanRequest& request,
                                   std::vector<Message>& messages) {
  PlanResult result;
  retryOnOverflow(contactCapacity_, [&](int capacity) {
    if (capacity != contactCapacity_) {
      messages.push_back({fmt::format(
          "A world had {} contacts and room for {}; the iteration was repeated with room for {}.",
          result.mostContacts, contactCapacity_, capacity)});
      buildSimulator(capacity);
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
