// The report as JSON; schema/report.schema.json describes it.
#pragma once

#include <string>

#include "checker/model/report.h"
#include "checker/support/json_writer.h"

namespace memreuse {

// "location" and "scope", where they are known.
void WriteProvenanceFields(const Provenance& provenance, JsonWriter& json);

void WriteFinding(const Finding& finding, JsonWriter& json);

// The report's members, into an object that the caller opens and closes.
void WriteReportFields(const Report& report, JsonWriter& json);

// The whole report on one line, with no line end.
std::string ReportJson(const Report& report);

}  // namespace memreuse
