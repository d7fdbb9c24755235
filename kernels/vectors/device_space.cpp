// Queues the kernels of passes.cl between those of the maps, and waits only to hand numbers back.
#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <deque>
#include <optional>

#include "kernels/vectors/passes.cl.h"
#include "kernels/vectors/space.h"
#include "sktune/error.h"

namespace sktune::vectors {
namespace {

constexpr int group_items = 256;
constexpr int groups_per_unit = 4;

/// As passes.cl has it. Zeros make every factor 1.
struct Factors {
  std::array<std::array<std::uint32_t, 2>, 6> ratios{};
  std::uint32_t negated = 0;
};

/// Lets a queue, which can't be moved, be held for a while.
struct Turn {
  explicit Turn(Device& device) : queue(device.take_queue()) {}

  Queue queue;
};

std::uint32_t word_of(int low, int high) {
  return static_cast<std::uint32_t>(low) | (static_cast<std::uint32_t>(high) << 16);
}

template <class Real>
class DeviceSpace : public Space {
 public:
  DeviceSpace(Device& device, Dimensions dimensions, std::vector<const Stage*> maps)
      : device_(&device),
        dimensions_(dimensions),
        groups_(std::min(((dimensions.rows - 1) / group_items) + 1,
                         groups_per_unit * device.info().compute_units)),
        maps_(std::move(maps)),
        scalars_(device.allocate(sizeof(Real) * dimensions.scalars)),
        partials_(device.allocate(sizeof(Real) * 2 * groups_)),
        arrivals_(device.allocate(sizeof(std::uint32_t))) {
    std::vector<double> initial(dimensions.scalars, 0);
    initial[one.index] = 1;
    DeviceSpace::set(one, initial);
    queue().fill(arrivals_, 0);
  }

  /// A breakdown's alarm must not be left for the next holder of the queue.
  ~DeviceSpace() override {
    try {
      if (turn_) wait();
    } catch (const Error&) {
      turn_.reset();
    }
  }

  Vector add_vector() override {
    vectors_.push_back(device_->borrow(sizeof(Real) * dimensions_.rows));
    return {static_cast<int>(vectors_.size()) - 1};
  }

  void load(Vector vector, std::span<const std::byte> elements) override {
    queue().write(buffer(vector), 0, elements);
  }
  void store(Vector vector, std::span<std::byte> elements) override {
    queue().read(buffer(vector), 0, elements);
    wait();
  }

  void set(Scalar first, const std::vector<double>& values) override {
    const std::vector<Real>& rounded = in_flight_.emplace_back(values.begin(), values.end());
    queue().write(scalars_, sizeof(Real) * first.index, std::as_bytes(std::span(rounded)));
  }
  std::vector<double> get(Scalar first, int count) override {
    std::vector<Real>& values = in_flight_.emplace_back(count);
    queue().read(scalars_, sizeof(Real) * first.index, std::as_writable_bytes(std::span(values)));
    wait();
    std::vector<double> result(values.begin(), values.end());
    in_flight_.clear();
    return result;
  }

  void pass(std::initializer_list<Update> updates, std::initializer_list<Sum> sums) override {
    std::array<Update, 2> both;
    std::array<Sum, 2> totals;
    std::ranges::copy(updates, both.begin());
    std::ranges::copy(sums, totals.begin());
    const auto term = [&](int rank) -> const Term& { return both[rank / 3].value.terms[rank % 3]; };
    Factors factors;
    for (int rank = 0; rank < 6; ++rank) {
      std::ranges::transform(term(rank).ratios, factors.ratios[rank].begin(), [](Ratio ratio) {
        return word_of(ratio.above.index, ratio.below.index);
      });
      factors.negated |= static_cast<std::uint32_t>(term(rank).is_negated) << rank;
    }
    const auto source = [&](int rank) { return KernelArgument(buffer(term(rank).vector)); };
    const auto word = [](const Sum& sum) {
      return word_of(sum.target.index, static_cast<int>(sum.reduction));
    };
    queue().launch(*run_pass_, groups_, group_items,
                   {dimensions_.rows,
                    scalars_,
                    KernelArgument(std::as_bytes(std::span(&factors, 1))),
                    buffer(both[0].target),
                    source(0),
                    source(1),
                    source(2),
                    buffer(both[1].target),
                    source(3),
                    source(4),
                    source(5),
                    buffer(totals[0].left),
                    buffer(totals[0].right),
                    buffer(totals[1].left),
                    buffer(totals[1].right),
                    partials_,
                    arrivals_,
                    static_cast<int>(sums.size()),
                    word(totals[0]),
                    word(totals[1])});
  }

  void apply(int map, Vector from, Vector to) override {
    Operands operands;
    operands.device_b = buffer(from);
    operands.device_x = buffer(to);
    operands.queue = &queue();
    static_cast<void>(maps_[map]->run(operands));
  }

 private:
  [[nodiscard]] const DeviceBuffer& buffer(Vector vector) const {
    return vector.index < 0 ? none_ : vectors_[vector.index];
  }

  Queue& queue() { return (turn_ ? *turn_ : turn_.emplace(*device_)).queue; }

  /// A result that is not finite shows in the iteration's own sums.
  void wait() {
    const Alarms alarms = turn_->queue.wait();
    turn_.reset();
    if (alarms.timed_out) throw Error(Code::internal, "DEVICE_FAULT", "a kernel's wait timed out");
  }

  Device* device_;
  Dimensions dimensions_;
  int groups_;
  std::vector<const Stage*> maps_;
  const Kernel* run_pass_ = &device_->kernel(passes_cl, "run_pass", dimensions_.precision,
                                             fmt::format("-DGROUP_ITEMS={}", group_items));
  DeviceBuffer none_;
  DeviceBuffer scalars_;
  DeviceBuffer partials_;
  DeviceBuffer arrivals_;
  std::vector<DeviceBuffer> vectors_;
  std::deque<std::vector<Real>> in_flight_;  ///< Host memory that queued copies name.
  std::optional<Turn> turn_;
};

}  // namespace

std::unique_ptr<Space> make_device_space(Device& device, Dimensions dimensions,
                                         std::vector<const Stage*> maps) {
  return with_real(dimensions.precision, [&]<class Real>(Real) -> std::unique_ptr<Space> {
    return std::make_unique<DeviceSpace<Real>>(device, dimensions, std::move(maps));
  });
}

}  // namespace sktune::vectors
