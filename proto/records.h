// The plain types that both ends use, to and from their messages.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "sktune/error.h"
#include "sktune/records.h"
#include "sktune/v1/sktune.pb.h"

namespace sktune::wire {

v1::Machine encode(const Machine& machine);
Machine decode(const v1::Machine& message);

v1::PlanKey encode(const PlanKey& key);
PlanKey decode(const v1::PlanKey& message);

v1::LevelSummary encode(const LevelSummary& levels);
LevelSummary decode(const v1::LevelSummary& message);

v1::TuningRecord encode(const TuningRecord& record);
TuningRecord decode(const v1::TuningRecord& message);

/// A long cause is cut, so that the failure fits a trailer or a packet.
v1::Failure encode(const Error& error);
Error decode(const v1::Failure& message);

/// A failure as the trailer `grpc-status-details-bin`, and back.
v1::Status status_of(const Error& error);
std::optional<Error> error_in(const std::string& status_details);

/// An optional field's value.
template <class Value>
std::optional<Value> if_present(bool present, Value value) {
  return present ? std::optional(std::move(value)) : std::nullopt;
}

template <class Element>
inline constexpr v1::ElementType element_type = v1::ELEMENT_TYPE_UNSPECIFIED;
template <>
inline constexpr v1::ElementType element_type<std::int32_t> = v1::ELEMENT_TYPE_I32;
template <>
inline constexpr v1::ElementType element_type<std::int64_t> = v1::ELEMENT_TYPE_I64;
template <>
inline constexpr v1::ElementType element_type<float> = v1::ELEMENT_TYPE_F32;
template <>
inline constexpr v1::ElementType element_type<double> = v1::ELEMENT_TYPE_F64;

}  // namespace sktune::wire
