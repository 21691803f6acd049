// Perfect matchings and spanning trees, whose coordinates are the edges of a graph. Only this file
// knows the graph library.
#include <lemon/kruskal.h>
#include <lemon/network_simplex.h>
#include <lemon/smart_graph.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "service/stats/set_class.h"
#include "service/stats/sets/combinations.h"

namespace lockstep {
namespace {

using Graph = lemon::SmartDigraph;

// The candidates are the sets with the lowest and the highest sum.
class GraphSets : public SetClass {
 public:
  GraphSets(Facts facts, size_t nodes) : SetClass(facts) {
    for (size_t i = 0; i < nodes; ++i) graph_.addNode();
  }

  void Find(std::span<const double> x, bool /*with_squares*/, Candidates& candidates) final {
    extremes_ = Extremes(x);
    candidates.sums.clear();
    for (const Indices& set : extremes_) {
      double& sum = candidates.sums.emplace_back();
      for (const uint32_t i : set) sum += x[i];
    }
  }

  Indices Members(std::span<const double> /*x*/, size_t candidate) const final {
    return extremes_.at(candidate);
  }

 protected:
  virtual std::array<Indices, 2> Extremes(std::span<const double> x) const = 0;

  static Graph::Node Node(size_t i) { return Graph::nodeFromId(static_cast<int>(i)); }
  static Graph::Arc Edge(size_t i) { return Graph::arcFromId(static_cast<int>(i)); }
  // Edges are numbered as they are added.
  void AddEdge(size_t from, size_t to) { graph_.addArc(Node(from), Node(to)); }
  const Graph& graph() const { return graph_; }
  size_t k() const { return facts().k; }

 private:
  Graph graph_;
  std::array<Indices, 2> extremes_;
};

class Matchings final : public GraphSets {
 public:
  explicit Matchings(size_t k)
      : GraphSets({k, LogFactorial(k), Search::kLargestSum, 40 * k * k}, 2 * k) {
    for (size_t cell = 0; cell < k * k; ++cell) AddEdge(cell / k, k + cell % k);
  }

  Indices Draw(Random& random) const override {
    Indices columns = Diagonal();
    std::ranges::shuffle(columns, random);
    return Cells(columns);
  }

  // The number of fixed points of a random permutation.
  std::vector<double> LogOverlapChances() const override {
    std::vector<double> chances(k() + 1);
    double none_fixed = 0;
    for (size_t rest = 0; rest <= k(); ++rest) {
      none_fixed += (rest % 2 == 0 ? 1 : -1) * std::exp(-LogFactorial(rest));
      chances[k() - rest] = std::log(none_fixed) - LogFactorial(k() - rest);
    }
    return chances;
  }

  std::vector<Indices> List() const override {
    std::vector<Indices> sets;
    Indices columns = Diagonal();
    do {
      sets.push_back(Cells(columns));
    } while (std::ranges::next_permutation(columns).found);
    return sets;
  }

 private:
  // The assignment problem, as the cheapest flow of one unit from each row to each column.
  std::array<Indices, 2> Extremes(std::span<const double> x) const override {
    // The solver needs whole costs. These keep as many bits as a sum of doubles does.
    constexpr int kCostBits = 50;
    int exponent = 0;
    std::frexp(std::ranges::max(x, {}, [](double value) { return std::abs(value); }), &exponent);
    Graph::NodeMap<int> supply(graph(), -1);
    for (size_t row = 0; row < k(); ++row) supply[Node(row)] = 1;
    Graph::ArcMap<int64_t> cost(graph());
    lemon::NetworkSimplex<Graph, int, int64_t> solver(graph());
    const auto cheapest = [&](double sign) {
      for (size_t i = 0; i < x.size(); ++i) {
        cost[Edge(i)] = std::llround(std::ldexp(sign * x[i], kCostBits - exponent));
      }
      solver.supplyMap(supply).costMap(cost).run();
      Indices set;
      for (size_t i = 0; i < x.size(); ++i) {
        if (solver.flow(Edge(i)) > 0) set.push_back(i);
      }
      return set;
    };
    return {cheapest(1), cheapest(-1)};
  }

  Indices Diagonal() const {
    Indices columns(k());
    std::iota(columns.begin(), columns.end(), 0);
    return columns;
  }

  Indices Cells(Indices columns) const {
    for (size_t row = 0; row < k(); ++row) columns[row] += row * k();
    return columns;
  }
};

class SpanningTrees final : public GraphSets {
 public:
  // Cayley's formula counts them.
  explicit SpanningTrees(size_t k)
      : GraphSets({k, static_cast<double>(k - 1) * std::log(static_cast<double>(k + 1)),
                   Search::kLargestSum, 6 * k * (k + 1)},
                  k + 1) {
    for (size_t from = 0; from < k; ++from) {
      for (size_t to = from + 1; to <= k; ++to) AddEdge(from, to);
    }
  }

  Indices Draw(Random& random) const override {
    Indices code(k() - 1);
    for (uint32_t& node : code) node = DrawBelow(k() + 1, random);
    return FromPruefer(code);
  }

  // A random tree's edges are negatively associated, so a binomial bounds the overlap.
  std::vector<double> LogOverlapChances() const override {
    const double share = 2 / static_cast<double>(k() + 1);
    std::vector<double> chances(k() + 1);
    for (size_t j = 0; j <= k(); ++j) {
      chances[j] = LogChoose(k(), j) + static_cast<double>(j) * std::log(share) +
                   (j < k() ? static_cast<double>(k() - j) * std::log1p(-share) : 0);
    }
    return chances;
  }

  std::vector<Indices> List() const override {
    std::vector<Indices> sets;
    Indices code(k() - 1);
    while (true) {
      sets.push_back(FromPruefer(code));
      auto digit = code.begin();
      while (digit != code.end() && *digit == k()) *digit++ = 0;
      if (digit == code.end()) return sets;
      ++*digit;
    }
  }

 private:
  std::array<Indices, 2> Extremes(std::span<const double> x) const override {
    std::vector<std::pair<Graph::Arc, double>> edges(x.size());
    for (size_t i = 0; i < x.size(); ++i) edges[i] = {Edge(i), x[i]};
    std::ranges::sort(edges, {}, [](const auto& edge) { return edge.second; });
    std::array<Indices, 2> trees;
    for (Indices& tree : trees) {
      std::vector<Graph::Arc> chosen(k());
      lemon::kruskal(graph(), edges, chosen.begin());
      for (const Graph::Arc edge : chosen) tree.push_back(Graph::id(edge));
      std::ranges::reverse(edges);
    }
    return trees;
  }

  // Each sequence of k - 1 nodes stands for one tree.
  Indices FromPruefer(Indices code) const {
    code.push_back(k());
    std::vector<int> waiting(k() + 1);
    for (const uint32_t node : code) ++waiting[node];
    Indices edges;
    for (const size_t node : code) {
      const size_t leaf = std::ranges::find(waiting, 0) - waiting.begin();
      const auto [low, high] = std::minmax(leaf, node);
      edges.push_back(low * (2 * k() + 1 - low) / 2 + high - low - 1);
      --waiting[leaf];
      --waiting[node];
    }
    return edges;
  }
};

}  // namespace

std::unique_ptr<SetClass> MakeMatchings(size_t k) { return std::make_unique<Matchings>(k); }
std::unique_ptr<SetClass> MakeSpanningTrees(size_t k) { return std::make_unique<SpanningTrees>(k); }

}  // namespace lockstep
