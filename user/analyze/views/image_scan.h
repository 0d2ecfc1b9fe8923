// One pass over the images of some recordings. Reading them is most of a report's cost, so all that needs
// them shares a pass.
#pragma once

#include <functional>

#include "analyze/query.h"

namespace ktrace::analyze {

struct ScannedImage {
  store::Recording& recording;
  const Image& image;
  bool wanted;       // The image passes the query's filter.
  Nanos start, end;  // With the recordings laid end to end, so that wall times add up.
};

using ImageVisitor = std::function<void(const ScannedImage&)>;

class GraphCache;

// What a view is made from.
struct ViewInput {
  const store::Recordings& recordings;
  const Query& query;
  ImageVisitor
      observer{};  // If there is one, the view must show it every image, by calling scan_images once.
  // Null if what follows from the graph is not wanted, which only a view of cost must allow for.
  std::shared_ptr<GraphCache> graphs{};
};

void scan_images(const ViewInput& input, store::ImageParts parts, const ImageVisitor& visit);

}  // namespace ktrace::analyze
