#pragma once

// Shares out rows or segments evenly whatever their lengths, which the host need not know.
//
// A node of level 1 is an aligned run of 2^shift terms of one segment, and a node of a higher level
// as many nodes of the level below. Each is a subtree of that segment's pairwise sum. What is left
// of a segment, less than a node at each level, is its edge. So no task is longer than a node.
//
// A node covers exactly one multiple of its size in x, which numbers it. Its owner, the segment
// that lies there, is found by bisection.

#include <kiln/ops/segmented/runs.hpp>

namespace kiln::detail {

// The rows of x, or the segments of its one row.
struct Cuts {
  Offsets offsets;
  Index count, length;
  bool rows_fastest;  // Whether neighbours in memory belong to different rows.

  template <class T>
  static Cuts of(const Strided<T, 2>& x, const Offsets& offsets) {
    return {offsets, offsets ? offsets.segments() : x.extent[0], x.extent[1],
            x.extent[0] > 1 && x.extent[1] > 1 && x.stride[0] > 0 && !lies_by_rows(x)};
  }

  // A segment that ends before it starts is empty.
  KILN_FUNCTION Span span(Index segment) const {
    if (!offsets) return {segment, 0, length};
    const Index first = offsets.within(length, segment);
    const Index end = offsets.within(length, segment + 1);
    return {0, first, end > first ? end - first : 0};
  }

  // The result never falls as the position grows, even where the offsets do.
  KILN_FUNCTION Index segment_at(Index position) const {
    Index low = 0;
    for (Index high = count; high - low > 1;) {
      const Index middle = low + (high - low) / 2;
      (offsets.within(length, middle) <= position ? low : high) = middle;
    }
    return low;
  }
};

// A segment, and the levels at which it has nodes.
struct Tree {
  Index segment;
  Span span;
  int height;
};

template <class Acc>
class Forest {
 public:
  // With a shift of 0 there are no nodes, and a task is a whole segment.
  Forest(const Cuts& cuts, int shift, void* memory = nullptr)
      : cuts_(cuts), shift_(shift), owners_(static_cast<Index*>(memory)) {
    while (shift > 0 && cuts.count > 0 && cuts.length >> shift * height_ >> shift > 0) ++height_;
  }

  std::size_t bytes() const {
    return owners() * sizeof(Index) + nodes_below(height_ + 1) * sizeof(Acc);
  }

  KILN_FUNCTION const Cuts& cuts() const { return cuts_; }
  KILN_FUNCTION int height() const { return height_; }
  KILN_FUNCTION Index node_size() const { return Index{1} << shift_; }
  KILN_FUNCTION Index owners() const { return cuts_.offsets && height_ > 0 ? nodes(1) : 0; }

  // Among segments, some of these numbers have no node.
  KILN_FUNCTION Index nodes(int level) const {
    return cuts_.offsets ? multiples_before(cuts_.length, level)
                         : cuts_.count * (cuts_.length >> shift_ * level);
  }

  KILN_FUNCTION void find_owner(Index node) const {
    owners_[node] = cuts_.segment_at(node << shift_);
  }

  // Offsets that decrease make segments overlap. One that does not own all its nodes has none.
  KILN_FUNCTION Tree tree(Index segment) const {
    Tree tree{segment, cuts_.span(segment), 0};
    const auto [row, first, size] = tree.span;
    while (tree.height < height_ && size >> shift_ * (tree.height + 1) > 0) ++tree.height;
    if (cuts_.offsets && tree.height > 0 &&
        (owners_[multiples_before(first, 1)] != segment ||
         owners_[(first + size - 1) >> shift_] != segment))
      tree.height = 0;
    return tree;
  }

  // Calls `use(tree, place)` with the node's place among its tree's, if there is such a node.
  template <class Use>
  KILN_FUNCTION void visit_node(int level, Index node, const Use& use) const {
    const Index each = cuts_.length >> shift_ * level;
    const Tree owner = tree(cuts_.offsets        ? owners_[node << shift_ * (level - 1)]
                            : cuts_.rows_fastest ? node % cuts_.count
                                                 : node / each);
    const Index place = cuts_.offsets        ? node - multiples_before(owner.span.first, level)
                        : cuts_.rows_fastest ? node / cuts_.count
                                             : node % each;
    if (owner.height >= level && place >= 0 && place < owner.span.size >> shift_ * level)
      use(owner, place);
  }

  // A tree's nodes at one level. They hold their sums, and later in a scan their carries.
  KILN_FUNCTION Strided<Acc, 1> sums(const Tree& tree, int level) const {
    Acc* const all = reinterpret_cast<Acc*>(owners_ + owners()) + nodes_below(level);
    const Index count = tree.span.size >> shift_ * level;
    if (cuts_.offsets) return {all + multiples_before(tree.span.first, level), {count}, {1}};
    if (cuts_.rows_fastest) return {all + tree.segment, {count}, {cuts_.count}};
    return {all + tree.segment * count, {count}, {1}};
  }

  KILN_FUNCTION Strided<Acc, 1> children(const Tree& tree, int level, Index place) const {
    return segment(sums(tree, level - 1), place << shift_, node_size());
  }
  KILN_FUNCTION Span leaves(const Tree& tree, Index place) const {
    return {tree.span.row, tree.span.first + (place << shift_), node_size()};
  }

  // The nodes that have no parent, and the terms that have none.
  KILN_FUNCTION Strided<Acc, 1> edge(const Tree& tree, int level) const {
    return segment(sums(tree, level), tree.span.size >> shift_ * level >> shift_ << shift_,
                   node_size());
  }
  KILN_FUNCTION Span edge(const Tree& tree) const {
    return tree.span.from(tree.height > 0 ? tree.span.size >> shift_ << shift_ : 0);
  }

 private:
  KILN_FUNCTION Index multiples_before(Index position, int level) const {
    return ((position - 1) >> shift_ * level) + 1;
  }

  KILN_FUNCTION Index nodes_below(int level) const {
    Index count = 0;
    while (--level > 0) count += nodes(level);
    return count;
  }

  Cuts cuts_;
  int shift_;
  int height_ = 0;
  Index* owners_;
};

}  // namespace kiln::detail
