#include "app/commands/fit_json.hpp"
#include "python/native/bindings.hpp"
#include "sim/run/optimization.hpp"
#include "sim/task/task_file.hpp"

namespace kinegraph {
namespace {

using Words = std::vector<std::string>;

FitProblem fitOf(const nb::bytes& model, const std::vector<nb::bytes>& logs, const FitOptions& options) {
  const std::string file = bytesOf(model);
  Paths files;
  files.reserve(logs.size());
  for (const nb::bytes& log : logs) files.emplace_back(bytesOf(log));
  const nb::gil_scoped_release released;
  if (!isModelFile(file)) throw InputError({file}, "a fit takes an MJCF or URDF model");
  return openFit(file, files, options);
}

class PythonFit {
 public:
  PythonFit(const nb::bytes& model, const std::vector<nb::bytes>& logs, const FitOptions& options)
      : problem_(fitOf(model, logs, options)) {}

  /// Ends at the last whole iteration once `progress(index, error, held-out error)` is false, or after that
  /// many seconds, or on a signal; the result is kept in each case.
  void run(int device, int threads, double seconds, const nb::callable& progress) {
    SignalWatch watch;
    const Stopwatch clock;
    bool started = false;
    std::exception_ptr failure;
    const auto stops = [&] { return watch() || (started && clock.seconds() > seconds); };
    const auto report = [&](const FitIteration& iteration, const auto& /*motion*/) {
      started = true;
      if (stops()) return false;
      const nb::gil_scoped_acquire gil;
      try {
        return nb::cast<bool>(progress(iteration.index, iteration.errors.loss, iteration.errors.heldOutLoss));
      } catch (const nb::python_error&) {
        failure = std::current_exception();
        return false;
      }
    };
    try {
      const nb::gil_scoped_release released;
      const KeptGpu kept(device != kCpu);
      result_ = identify(problem_, {device, threads}, {report, stops});
    } catch (const Stopped&) {
      watch.throwIfRaised();
      throw;
    }
    watch.throwIfRaised();
    if (failure) std::rethrow_exception(failure);
  }

  /// As JSON, and as tables.
  std::optional<std::pair<std::string, std::string>> result() const {
    if (!result_) return std::nullopt;
    return {{fitJson(problem_, *result_), validUtf8(describeFit(problem_, *result_))}};
  }

  Words warnings() const { return validTexts(problem_.warnings); }
  void checkOutput(const nb::bytes& file) const { checkWritable(bytesOf(file), inputsOf(problem_)); }
  void save(const nb::bytes& file) const {
    if (!result_) throw std::invalid_argument("the fit has no result");
    saveFittedModel(problem_, result_->values, bytesOf(file));
  }

 private:
  FitProblem problem_;
  std::optional<FitResult> result_;
};

}  // namespace

void bindFits(nb::module_& module) {
  nb::class_<FitOptions>(module, "FitOptions")
      .def(nb::init<>())
      .def_rw("parts", &FitOptions::parts)
      .def_rw("bounds", &FitOptions::bounds)
      .def_rw("priors", &FitOptions::priors)
      .def_rw("piece", &FitOptions::pieceSeconds)
      .def_rw("hold_out", &FitOptions::heldOutShare)
      .def_rw("iterations", &FitOptions::iterations)
      .def_rw("floating", &FitOptions::floating)
      .def("set_integrator", [](FitOptions& options, const std::string& name) {
        options.integrator = choiceOf<Integrator>(kIntegratorNames, name, "integrator");
      });
  nb::class_<PythonFit>(module, "Fit")
      .def(nb::init<const nb::bytes&, const std::vector<nb::bytes>&, const FitOptions&>())
      .def("run", &PythonFit::run)
      .def("result", &PythonFit::result)
      .def("warnings", &PythonFit::warnings)
      .def("check_output", &PythonFit::checkOutput)
      .def("save", &PythonFit::save);
}

}  // namespace kinegraph
