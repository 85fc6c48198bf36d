// The module memreuse._core. memreuse/_core.pyi has its types.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <atomic>
#include <exception>

#include "checker/formats/unsupported_files.h"
#include "checker/reports/text_report.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"
#include "checker/support/work_scope.h"
#include "python/operations.h"

namespace memreuse::python {
namespace {

namespace py = pybind11;

struct Work {
  std::atomic<bool> cancelled = false;
};

// With no Work, an operation that would take long ends with TooCostly.
template <typename Action>
auto WithoutGil(const Work* work, const Action& action) {
  const py::gil_scoped_release release;
  const bool may_be_long = work != nullptr;
  const WorkScope scope({.large_tables = may_be_long,
                         .searches = may_be_long,
                         .cancel = may_be_long ? &work->cancelled : nullptr});
  return action();
}

// `operation`, with a Work or None before its own arguments.
template <typename Result, typename... Arguments>
auto Bound(Result (*operation)(Arguments...)) {
  return [operation](const Work* work, Arguments... arguments) {
    return WithoutGil(work, [&] { return operation(std::forward<Arguments>(arguments)...); });
  };
}

template <std::string (Checked::*Write)(const std::string&) const>
py::bytes WriteBytes(const Work* work, const Checked& checked, const std::string& format) {
  return WithoutGil(work, [&] { return (checked.*Write)(format); });
}

void Raise(const char* module, const char* type, const char* message) {
  PyErr_SetString(py::module_::import(module).attr(type).ptr(), message);
}

void Translate(std::exception_ptr error) {
  try {
    if (error) std::rethrow_exception(std::move(error));
  } catch (const InputError& refusal) {
    Raise("memreuse._errors", "InputError", refusal.what());
  } catch (const TooCostly&) {
    Raise("memreuse._errors", "TooCostly", "");
  } catch (const Cancelled&) {
    Raise("builtins", "KeyboardInterrupt", "");
  }
}

void Define(py::module_& module) {
  py::register_local_exception_translator(Translate);
  py::class_<Work>(module, "Work").def(py::init()).def("cancel", [](Work& work) {
    work.cancelled = true;
  });
  py::class_<ReadOptions>(module, "ReadOptions")
      .def(py::init([](std::string input_format, std::vector<std::string> in_place_ops,
                       bool inclusive_ends, std::string target, std::string planner) {
        return ReadOptions{.input_format = std::move(input_format),
                           .in_place_ops = std::move(in_place_ops),
                           .inclusive_ends = inclusive_ends,
                           .target = std::move(target),
                           .planner = std::move(planner)};
      }));
  py::class_<Checked>(module, "Checked")
      .def("passed", [](const Checked& checked) { return checked.plan->report().passed; })
      .def("headline", [](const Checked& checked) { return Headline(checked.plan->report()); })
      .def("unverified",
           [](const Checked& checked) { return checked.plan->report().Count(Rule::kUnverified); })
      .def("diff_passes", &Checked::DiffPasses);
  py::class_<Written>(module, "Written")
      .def_readonly("status", &Written::status)
      .def_readonly("messages", &Written::messages)
      .def("output", [](const Written& written) -> py::object {
        if (!written.bytes) return py::none();
        return py::bytes(*written.bytes);
      });
  module.def("check", Bound(Check))
      .def("plan", Bound(Plan))
      .def("fix", Bound(Fix))
      .def("convert", Bound(Convert))
      .def("compare", Bound(Compare))
      .def("write", WriteBytes<&Checked::Write>)
      .def("write_diff", WriteBytes<&Checked::WriteDiff>)
      .def("framework_of_file", FrameworkOfFile)
      .def("version", [] { return std::string(Version()); });
}

}  // namespace
}  // namespace memreuse::python

PYBIND11_MODULE(_core, module) { memreuse::python::Define(module); }
