#pragma once

#include <lutra.h>

#include <string>
#include <string_view>

namespace lutra_executorch::backend {

// The first thing that went wrong in loading or running a delegate.
class Failure {
 public:
  bool has_happened() const { return !reason_.empty(); }
  const std::string& reason() const { return reason_; }

  // Names the node that is being worked on, or none if NULL. The name must outlive the work.
  void set_subject(const char* name) { subject_ = name; }

  // Returns false, for the caller to return.
  bool fail(std::string_view reason) {
    if (has_happened()) return false;
    if (subject_ != nullptr) reason_.append(subject_).append(": ");
    reason_.append(reason);
    return false;
  }

  bool require(bool condition, std::string_view otherwise) { return condition || fail(otherwise); }

  // Whether Lutra succeeded. If not, its message becomes the reason.
  bool ran(lutra_status status) {
    return status == lutra_status_success || fail(lutra_last_error());
  }

 private:
  const char* subject_ = nullptr;
  std::string reason_;
};

}  // namespace lutra_executorch::backend
