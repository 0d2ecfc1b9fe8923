#include "analyze/views/image_scan.h"

#include <algorithm>

namespace ktrace::analyze {

void scan_images(const ViewInput& input, store::ImageParts parts, const ImageVisitor& visit) {
  Nanos offset{};
  for (const auto& recording : input.recordings) {
    Filter filter(input.query, *recording);
    const Nanos wall = recording->run().wall;
    recording->for_each_image(parts, [&](const Image& image) {
      const ScannedImage scanned{*recording, image, filter.passes(image), offset + image.start,
                                 offset + std::min(image.end.value_or(wall), wall)};
      visit(scanned);
      if (input.observer) input.observer(scanned);
    });
    offset += wall;
  }
}

}  // namespace ktrace::analyze
