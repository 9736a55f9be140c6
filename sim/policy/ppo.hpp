#pragma once

#include "sim/policy/ppo_kernels.hpp"
#include "sim/policy/trainer.hpp"

namespace kinegraph {

template <class T>
class Ppo final : public Trainer<T> {
 public:
  Ppo(const Simulator<T>& simulator, const Task& task, ProductForm form, int worlds);

  void enqueue(LaunchList& list) const override;

 private:
  using Base = Trainer<T>;
  using Base::actor_, Base::actorAdam_, Base::batch_, Base::batches, Base::critic_, Base::criticActivations_,
      Base::criticAdam_, Base::device_, Base::environment_, Base::intervals_, Base::worlds_;
  using typename Base::Totals;

  double setPace(const Task& task, const Training& training, double pace) override;
  Totals downloadTotals() override;
  void adapt(const Task& task, const Totals& totals, Training& training) override;

  void enqueueUpdate(LaunchList& list, int update) const;

  int epochs_;
  double wantedDivergence_ = 0;
  PpoSums<T> latest_{};
  Buffer<PpoSample<T>> samples_;
  Buffer<PpoSums<T>> byWorld_, total_;
  Buffer<PpoSettings<T>> settings_;
  PpoView<T> view_;
};

}  // namespace kinegraph
