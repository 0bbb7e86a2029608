#pragma once

// The native half of the Python package. What users call is in voxloom/, and is built on this.

#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <thread>

#include "framework/data/data.h"

namespace voxloom::python {

namespace nb = nanobind;

/// Data of any type. An image has exactly one copy, which Python may write to.
struct Held {
  DataPtr data;
};

/// For a filter's result: an image stays where it was made.
Held hold(const DataPtr& data);
/// For a filter's input: any copies that the run makes go with it, so none can go stale.
DataPtr lend(const Held& held);

/// Lets go of the GIL. Python ends a daemon thread that asks for it back while the interpreter exits, and does so by an
/// unwinding that no destructor may pass on. Such a thread sleeps for good instead, as it does from Python 3.14 on.
class WithoutGil {
 public:
  WithoutGil() : state_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() { retake(); }

  /// On the thread that let go of it.
  template <class Work>
  void withGil(const Work& work) const {
    retake();
    work();
    PyEval_SaveThread();
  }

 private:
  void retake() const {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      while (true) {
        std::this_thread::sleep_for(std::chrono::hours(1));
      }
    }
  }

  PyThreadState* state_;
};

void bindImages(nb::module_& module);
void bindRunning(nb::module_& module);

}  // namespace voxloom::python
