#pragma once

#include "sim/policy/shac_kernels.hpp"
#include "sim/policy/trainer.hpp"

namespace kinegraph {

/// Its actor's gradient is that of a step's loss, in units of the usual adjoint.
template <class T>
class Shac final : public Trainer<T> {
 public:
  Shac(const Simulator<T>& simulator, const Task& task, ProductForm form, int worlds);

  void enqueue(LaunchList& list) const override;
  void upload(const Task& task, const Training& training) override;
  void download(Training& training) const override;

 private:
  using Base = Trainer<T>;
  using Base::actor_, Base::actorAdam_, Base::batch_, Base::batches, Base::critic_, Base::criticActivations_,
      Base::criticAdam_, Base::device_, Base::environment_, Base::intervals_, Base::worlds_;
  using typename Base::Totals;

  double setPace(const Task& task, const Training& training, double pace) override;
  Totals downloadTotals() override;
  void adapt(const Task& task, const Totals& totals, Training& training) override;

  void enqueueBackward(LaunchList& list) const;
  void enqueuePull(LaunchList& list, int k) const;
  void enqueueCritic(LaunchList& list) const;

  double logAdjoints_ = 0;  // summed over the latest window
  Gradient<T> gradient_;
  Network<T> slowCritic_;
  SeriesBuffer<T> weights_, targets_, costGradients_, byLastAction_, byObserved_, throughObserved_;
  Buffer<WindowResult<T>> results_;
  Buffer<ShacSettings<T>> settings_;
  ShacView<T> view_;
};

}  // namespace kinegraph
