#include "attribute/blamed_path.h"

#include "attribute/masking/named_secrets.h"
#include "base/path.h"

namespace ktrace::attribute {

std::string blamed_path(std::string_view base, std::string_view path) {
  // git tries a URL as a path. Its credentials are known by the "//", which is about to go.
  std::string masked;
  if (path.find("://") != std::string_view::npos) {
    masked = path;
    mask_named_secrets(masked, true, [](std::string_view /*value*/) { return true; });
    path = masked;
  }
  return base.empty() && !path.starts_with('/') ? "(unknown)"
                                                : absolute_path(base, path.empty() ? "." : path);
}

}  // namespace ktrace::attribute
