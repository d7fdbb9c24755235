// Expanding frontier after frontier on the CPU, on one thread or on the team.
#pragma once

#include <x86intrin.h>

#include <utility>

#include "kernels/search/cpu/pull.h"
#include "kernels/search/cpu/push.h"
#include "kernels/search/cpu/variants.h"

namespace sktune::search {

/// Below this a batch's several loops cost more than the branches that they save.
inline constexpr Index least_batched_edges = 32;

inline std::uint32_t tick(const Journey& journey) {
  return journey.ticks.empty() ? 0 : static_cast<std::uint32_t>(__rdtsc() >> 4);
}

/// A variant that lacks a parameter behaves as if it were `otherwise`.
inline int setting(const Choice& choice, std::string_view name, int otherwise) {
  const auto found = choice.settings.find(name);
  return found == choice.settings.end() ? otherwise : found->second;
}

/// A clause's run of frontiers. The serial queue is the case of one thread that never pulls.
class Stint {
 public:
  Stint(const Graph& graph, Team& team, const Rule::Clause& clause, HostState& state,
        std::span<Index> tree, Journey& journey)
      : graph_(graph),
        classes_(graph.edges()),
        taken_(clause.classes),
        eagerness_(setting(clause.choice, "eagerness", 0)),
        incoming_(eagerness_ > 0 ? &graph.incoming(team) : nullptr),
        state_(state),
        tree_(tree),
        journey_(journey) {}

  template <class Rows>
  void run_alone(Rows rows, bool batches) {
    const EdgeLinks edges(graph_.outgoing());
    while (classes_.holds(taken_, journey_.frontier)) {
      const Frontier now = journey_.frontier;
      const std::span<const Index> frontier(&state_.queue[state_.head], now.vertices);
      state_.head += now.vertices;
      Harvest harvest = harvest_into(state_.queue.data() + state_.head, now);
      if (pulls(now)) {
        for (Index word = 0; word < graph_.words(); word += most_pulled_words) {
          pull(graph_, *incoming_, word, std::min(word + most_pulled_words, graph_.words()),
               state_.visited.data(), state_.next_visited.data(), harvest);
        }
        state_.visited.swap(state_.next_visited);
      } else if (batches && now.edges >= least_batched_edges) {
        Pusher<Rows, false>(rows, state_.visited.data(), harvest).push(frontier);
      } else {
        push_one_by_one(edges, frontier, state_.visited.data(), harvest);
      }
      journey_.advance(classes_, now.next(harvest.listed, harvest.edges), tick(journey_));
    }
  }

  /// Returns false, with nothing done, if a long job has the team.
  template <class Rows>
  bool run_together(Rows rows, Team& team, int members) {
    state_.worklists.resize(std::size_t{2} * team.size() * Harvest::worklist_capacity);
    Meeting meeting(members, journey_.frontier, state_.head);
    // A job must not throw, so the journey may not grow in one.
    std::vector<Index>& sizes = journey_.sizes;
    if (sizes.capacity() < sizes.size() + most_frontiers) {
      sizes.reserve((2 * sizes.size()) + most_frontiers);
    }
    const auto job = [&](int member) { work(rows, meeting, member); };
    if (!team.try_run(members, graph_.edges(), job)) return false;
    state_.head = meeting.last_head;
    if (meeting.has_swapped) state_.visited.swap(state_.next_visited);
    return true;
  }

 private:
  static constexpr Index most_frontiers = 4096;

  /// What a member found. Posting it and reading the others' is the one barrier of a frontier.
  struct alignas(false_sharing_bytes) Notice {
    std::atomic<Index> depth = -1;
    Index listed = 0;
    Index spilled = 0;
    Index edges = 0;
  };
  struct alignas(false_sharing_bytes) Counter {
    std::atomic<Index> value = 0;
  };
  /// What there are two of serves odd and even depths, so that nobody overwrites what is being
  /// read.
  struct Meeting {
    Meeting(int count, const Frontier& frontier, Index head)
        : members(count), first(frontier), first_head(head), notices(2 * std::size_t(count)) {
      queue_end.value = head + frontier.vertices;
    }

    int members;
    Frontier first;
    Index first_head;
    std::vector<Notice> notices;
    std::array<Counter, 2> tickets;
    Counter queue_end;
    Index last_head = 0;
    bool has_swapped = false;
  };

  /// A frontier is the members' worklists, and a stretch of the queue for what those spilled.
  struct Whereabouts {
    std::array<Index, Team::max_size> listed{};
    Index head = 0;
    Index queued = 0;
  };

  [[nodiscard]] bool pulls(const Frontier& frontier) const {
    return std::int64_t{eagerness_} * frontier.edges >
           std::int64_t{frontier.unreached_edges} + (graph_.vertices() / 8);
  }

  [[nodiscard]] Harvest harvest_into(Index* list, const Frontier& frontier) const {
    return {tree_.data(), tree_.data() + graph_.vertices(), frontier.depth + 1, list};
  }

  [[nodiscard]] Index* worklist(int member, Index depth) const {
    return &state_
                .worklists[std::size_t{Harvest::worklist_capacity} * ((2 * member) + (depth & 1))];
  }

  /// Calls `body(first, end)` on the pieces of [0, count) that this member is first to ask for.
  template <class Body>
  static void by_ticket(Counter& tickets, Index count, Index grain, const Body& body) {
    if (count == 0) return;
    for (Index first = 0; (first = tickets.value.fetch_add(grain)) < count;) {
      body(first, std::min(first + grain, count));
    }
  }

  template <class Rows>
  void push_share(Pusher<Rows, true> pusher, Meeting& meeting, int member, const Frontier& frontier,
                  const Whereabouts& where) const {
    const int members = meeting.members;
    const std::span<const Index> queued(state_.queue.data() + where.head, where.queued);
    if (frontier.edges / frontier.vertices >= 32 * members) {
      // Whole hubs would be uneven shares. Rows are sorted, so parts keep to their own vertices.
      for (int owner = 0; owner < members; ++owner) {
        pusher.push_part({worklist(owner, frontier.depth), std::size_t(where.listed[owner])},
                         member, members);
      }
      pusher.push_part(queued, member, members);
      return;
    }
    // Equal shares of the worklists in order are mostly a member's own finds, so on a mesh it
    // keeps its part of the front, and that part's cache lines.
    const std::int64_t listed = frontier.vertices - where.queued;
    std::int64_t first = listed * member / members;
    std::int64_t end = listed * (member + 1) / members;
    for (int owner = 0; end > 0; ++owner) {
      const Index* list = worklist(owner, frontier.depth);
      const std::int64_t count = where.listed[owner];
      if (first < count) {
        pusher.push({list + std::max<std::int64_t>(first, 0), list + std::min(end, count)});
      }
      first -= count;
      end -= count;
    }
    by_ticket(meeting.tickets[frontier.depth & 1], where.queued,
              std::clamp(where.queued / (4 * members), 1, 512),
              [&](Index from, Index to) { pusher.push(queued.subspan(from, to - from)); });
  }

  /// Waits for all members, and returns the frontier that they have found.
  static Frontier meet(Meeting& meeting, int member, const Frontier& frontier,
                       const Harvest& harvest, Whereabouts& where) {
    Notice* const notices = &meeting.notices[std::size_t(frontier.depth & 1) * meeting.members];
    Notice& own = notices[member];
    own.listed = harvest.listed;
    own.spilled = harvest.spilled;
    own.edges = harvest.edges;
    own.depth.store(frontier.depth, std::memory_order_release);
    spin_until([&] {
      // Reading on past a straggler lets the cache misses overlap.
      bool are_all_in = true;
      for (const Notice& notice : std::span(notices, meeting.members)) {
        are_all_in &= notice.depth.load(std::memory_order_acquire) == frontier.depth;
      }
      return are_all_in;
    });
    where.head += std::exchange(where.queued, 0);
    Index listed = 0;
    Index edges = 0;
    for (int other = 0; other < meeting.members; ++other) {
      listed += where.listed[other] = notices[other].listed;
      where.queued += notices[other].spilled;
      edges += notices[other].edges;
    }
    return frontier.next(listed + where.queued, edges);
  }

  template <class Rows>
  void work(Rows rows, Meeting& meeting, int member) const {
    Frontier frontier = meeting.first;
    Whereabouts where{.head = meeting.first_head, .queued = frontier.vertices};
    Word* visited = state_.visited.data();
    Word* next_visited = state_.next_visited.data();
    Harvest harvest{};
    do {
      harvest = harvest_into(worklist(member, frontier.depth + 1), frontier);
      harvest.queue_end = &meeting.queue_end.value;
      harvest.queue = state_.queue.data();
      if (member == 0) {
        meeting.tickets[(frontier.depth + 1) & 1].value.store(0, std::memory_order_relaxed);
      }
      if (pulls(frontier)) {
        by_ticket(meeting.tickets[frontier.depth & 1], graph_.words(),
                  std::clamp(graph_.words() / (64 * meeting.members) * 16, 16, most_pulled_words),
                  [&](Index first, Index end) {
                    pull(graph_, *incoming_, first, end, visited, next_visited, harvest);
                  });
        std::swap(visited, next_visited);
      } else {
        push_share<Rows>({rows, visited, harvest}, meeting, member, frontier, where);
      }
      frontier = meet(meeting, member, frontier, harvest, where);
      if (member == 0) journey_.advance(classes_, frontier, tick(journey_));
    } while (classes_.holds(taken_, frontier) &&
             frontier.depth - meeting.first.depth < most_frontiers);

    harvest.spill();
    if (member != 0) return;
    meeting.last_head = where.head;
    meeting.has_swapped = visited != state_.visited.data();
  }

  const Graph& graph_;
  Classes classes_;
  ClassSet taken_;
  int eagerness_;
  const Incoming* incoming_;
  HostState& state_;
  std::span<Index> tree_;
  Journey& journey_;
};

}  // namespace sktune::search
