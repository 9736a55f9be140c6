#include "app/window/shell/display_loss.hpp"

#include <dlfcn.h>

#include <mutex>
#include <utility>

namespace kinegraph {
namespace {

std::mutex lastWorkMutex;  // a driver's own thread may meet the loss too
std::function<void()> pendingLastWork;

/// One of Xlib's two handlers, whose defaults report the error and exit. Its setter comes from the copy of
/// Xlib that GLFW has loaded, if any.
template <class... Details>
struct XlibHandler {
  using Handler = int (*)(Details...);
  static inline Handler previous = nullptr;

  static Handler set(const char* setterName, Handler handler) {
    void* xlib = dlopen("libX11.so.6", RTLD_LAZY | RTLD_NOLOAD);
    if (xlib == nullptr) return nullptr;
    const Handler before = reinterpret_cast<Handler (*)(Handler)>(dlsym(xlib, setterName))(handler);
    dlclose(xlib);
    return before;
  }

  static int handle(Details... details) {
    {
      const std::lock_guard lock(lastWorkMutex);
      if (const auto work = std::exchange(pendingLastWork, nullptr)) work();
    }
    return previous(details...);
  }
};

using ConnectionHandler = XlibHandler<void*>;
using RequestHandler = XlibHandler<void*, void*>;

}  // namespace

DisplayLossGuard::DisplayLossGuard(std::function<void()> lastWork) {
  pendingLastWork = std::move(lastWork);
  ConnectionHandler::previous = ConnectionHandler::set("XSetIOErrorHandler", ConnectionHandler::handle);
  RequestHandler::previous = RequestHandler::set("XSetErrorHandler", RequestHandler::handle);
}

DisplayLossGuard::~DisplayLossGuard() {
  ConnectionHandler::set("XSetIOErrorHandler", ConnectionHandler::previous);
  RequestHandler::set("XSetErrorHandler", RequestHandler::previous);
  const std::lock_guard lock(lastWorkMutex);
  pendingLastWork = nullptr;
}

}  // namespace kinegraph
