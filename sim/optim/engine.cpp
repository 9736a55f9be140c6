#include "sim/optim/engine.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/policy/policy_planner.hpp"
#include "sim/policy/products.hpp"
#include "sim/rollout/simulator.hpp"

namespace kinegraph {
namespace {

constexpr size_t kMostPlanners = 3;  // a window's, the whole horizon's and one more

Message describe(const Finding& finding, const PlanRequest& request) {
  const int step = request.firstInterval * request.task.stepsPerInterval() + finding.step;
  const double time = step * request.task.model->options.timestep;
  return {fmt::format("Kernel '{}', step {} ({:.3f} s), world {}: {}.", finding.kernel, step, time,
                      finding.world, finding.cause),
          finding.remedy, fmt::format("kernel '{}': {}", finding.kernel, finding.cause), time};
}

}  // namespace

Engine::Engine(const Execution& execution, std::shared_ptr<const Model> model, int contactCapacity)
    : execution_(execution),
      model_(std::move(model)),
      device_(openDevice(execution.device, execution.threads)),
      products_(chooseProductForm(device_->info(), execution.precision, execution.products)) {
  buildSimulator(contactCapacity);
}

void Engine::buildSimulator(int contactCapacity) {
  planners_.clear();
  withPrecision(execution_.precision, [&]<class T>(T) {
    const auto simulator = std::make_shared<const Simulator<T>>(*device_, *model_, contactCapacity);
    contactCapacity_ = simulator->contactCapacity();
    makePlanner_ = [simulator, form = products_](const Task& task, const Budget& budget,
                                                 const PipelineSettings& settings) {
      if (budget.method == Method::Policy) return makePolicyPlanner(*simulator, task, budget, settings, form);
      return makePlanner(*simulator, task, budget, settings);
    };
  });
}

Planner& Engine::select(const Task& task, const Budget& budget) {
  const auto found = std::ranges::find(planners_, budget, &Entry::budget);
  if (found == planners_.end()) {
    if (planners_.size() == kMostPlanners) planners_.pop_back();
    planners_.push_front({budget, makePlanner_(task, budget, execution_.pipeline)});
  } else if (found != planners_.begin()) {
    found->planner->pipeline().configure(execution_.pipeline);
    planners_.splice(planners_.begin(), planners_, found);
  }
  return *current();
}

void Engine::restorePrevious() {
  if (planners_.size() > 1) planners_.splice(planners_.begin(), planners_, std::next(planners_.begin()));
}

void Engine::configure(const PipelineSettings& settings) {
  if (Planner* planner = current()) planner->pipeline().configure(settings);
  execution_.pipeline = settings;
}

PlanResult Engine::improve(const Budget& budget, const PlanRequest& request, std::vector<Message>& messages) {
  for (;;) {
    try {
      select(request.task, budget);
    } catch (const BlockSizeError& error) {
      execution_.pipeline.blockSize.fill(kAutoBlockSize);
      messages.push_back({error.what(), "Every block size is now auto."});
      continue;
    }
    PlanResult result = current()->improve(request);
    if (const auto& finding = current()->pipeline().status().finding)
      messages.push_back(describe(*finding, request));
    if (result.mostContacts <= contactCapacity_) return result;
    const int before = contactCapacity_;
    buildSimulator(grownCapacity(result.mostContacts));
    messages.push_back(
        {fmt::format("A world had {} contacts and room for {}; the iteration was repeated with room for {}.",
                     result.mostContacts, before, contactCapacity_)});
  }
}

}  // namespace kinegraph
