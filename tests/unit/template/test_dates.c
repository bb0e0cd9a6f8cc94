#include "calls.h"

#include <stdlib.h>

TEST(layouts_are_written_as_go_writes_them)
{
    static const call_case cases[] = {
        { "{{ date `2006 06 1 01 Jan January 2 02 _2 002 __2 Mon Monday` 1736000000 }}",
          "2025 25 1 01 Jan January 4 04  4 004   4 Sat Saturday" },
        { "{{ date `15 3 03 4 04 5 05 PM pm` 1735686309 }}", "00 12 12 5 05 9 09 AM am" },
        { "{{ date `MST -07 -0700 -07:00 -070000 -07:00:00 Z07:00` 1751000000 }}",
          "CEST +02 +0200 +02:00 +020000 +02:00:00 +02:00" },
        { "{{ dateInZone `Z07 Z0700 Z07:00:00 -07` 0 `UTC` }}", "Z Z Z +00" },
        { "{{ date_in_zone `MST Z07:00:00` 0 `Africa/Monrovia` }}", "MMT -00:44:30" },
        { "{{ date `Janet Month _2006 .001 05.99 ,00` 0 }}", "Janet Month _1970 .001 00 ,00" },
        { "{{ dateInZone `2006 06` -70000000000 `UTC` }}", "-0249 49" },
        { "{{ htmlDate 1735686309 }} {{ htmlDateInZone 1735686309 `America/Lima` }}",
          "2025-01-01 2024-12-31" },
        { "{{ dateInZone `MST` 0 `Local` }} {{ dateInZone `MST` 0 `../../../etc/localtime` }}",
          "CET UTC" },
        { "{{ date (repeat 70000 `1`) 0 }}", .error = "limit of 64 KiB" },
    };
    assert_calls(cases, NULL);
}

TEST(text_is_read_as_go_reads_it)
{
    static const call_case cases[] = {
        { "{{ toDate `2 Jan 06` `7 SEP 68` }}", "2068-09-07 00:00:00 +0200 CEST" },
        { "{{ toDate `Monday, January _2` `friday,   may  4` }}", "0000-05-04 00:00:00 +0053 LMT" },
        { "{{ toDate `2006 002` `2024 366` }}", "2024-12-31 00:00:00 +0100 CET" },
        { "{{ toDate `2006 3:04:05pm` `2024 12:00:01,1234567891am` }}",
          "2024-01-01 00:00:01.123456789 +0100 CET" },
        { "{{ toDate `20060102150405.000` `20240102030405.060` }}",
          "2024-01-02 03:04:05.06 +0100 CET" },
        { "{{ toDate `2006-01-02 15:04` `2025-03-30 02:30` }}", "2025-03-30 03:30:00 +0200 CEST" },
        { "{{ toDate `2006 Z07:00` `2025 +01:00` }}, {{ toDate `2006 -0700` `2025 -0930` }}",
          "2025-01-01 00:00:00 +0100 CET, 2025-01-01 00:00:00 -0930 -0930" },
        { "{{ toDate `2006 MST` `2025 CEST` }}, {{ toDate `2006 MST` `2025 PST` }}",
          "2024-12-31 23:00:00 +0100 CET, 2025-01-01 00:00:00 +0000 PST" },
        { "{{ toDate `2006 MST` `2025 GMT+3` }}, {{ toDate `2006 MST` `2025 UTC` }}",
          "2025-01-01 03:00:00 +0300 GMT+3, 2025-01-01 00:00:00 +0000 UTC" },
        { "{{ toDate `2006` `soon` }}", "0001-01-01 00:00:00 +0000 UTC" },
    };
    assert_calls(cases, NULL);
}

TEST(must_to_date_refuses_what_does_not_fit)
{
    static const call_case cases[] = {
        { "{{ mustToDate `2006-01-02` `2100-02-29` }}", .error = "does not fit" },
        { "{{ mustToDate `2006-01-02` `2025-1-2` }}", .error = "does not fit" },
        { "{{ mustToDate `2006` `2025 ` }}", .error = "does not fit" },
        { "{{ mustToDate `2006 002` `2025 366` }}", .error = "does not fit" },
        { "{{ mustToDate `01 002` `02 001` }}", .error = "does not fit" },
        { "{{ mustToDate `15` `24` }}", .error = "does not fit" },
        { "{{ mustToDate `05.000` `01.25` }}", .error = "does not fit" },
        { "{{ mustToDate `-0700` `+2500` }}", .error = "does not fit" },
        { "{{ mustToDate `MST` `Pacific` }}", .error = "does not fit" },
    };
    assert_calls(cases, NULL);
}

#define WITH_TIME(body) \
    "{{ with toDate `2006-01-02 15:04:05` `2025-03-29 07:08:09.012` }}" body "{{ end }}"

TEST(a_time_has_gos_methods)
{
    static const call_case cases[] = {
        { WITH_TIME("{{ list .Year .Month .Day .YearDay .Weekday }}"),
          "[2025 March 29 88 Saturday]" },
        { WITH_TIME("{{ list .Hour .Minute .Second .Nanosecond }}"), "[7 8 9 12000000]" },
        { WITH_TIME("{{ list .Unix .UnixMilli .UnixMicro .UnixNano }}"),
          "[1743228489 1743228489012 1743228489012000 1743228489012000000]" },
        { WITH_TIME("{{ .UTC }}, {{ .UTC.Local.String }}"),
          "2025-03-29 06:08:09.012 +0000 UTC, 2025-03-29 07:08:09.012 +0100 CET" },
        { WITH_TIME("{{ .AddDate 0 0 1 }}, {{ .Add 86400000000000 }}"),
          "2025-03-30 07:08:09.012 +0200 CEST, 2025-03-30 08:08:09.012 +0200 CEST" },
        { WITH_TIME("{{ (.AddDate -2 -1 0).Format `2006-01-02` }}"), "2023-03-01" },
        { WITH_TIME("{{ .Truncate 3600000000000 }}, {{ .Round 900000000000 }}"),
          "2025-03-29 07:00:00 +0100 CET, 2025-03-29 07:15:00 +0100 CET" },
        { WITH_TIME("{{ list (.Before now) (.After now) (.Equal .UTC) (eq . .UTC) }}"),
          "[true false true false]" },
        { WITH_TIME("{{ list (.Compare now) .IsZero (toDate `1` ``).IsZero }}"),
          "[-1 false true]" },
        { WITH_TIME("{{ list .IsDST (.AddDate 0 1 0).IsDST .UTC.Location.String }}"),
          "[false true UTC]" },
        { WITH_TIME("{{ (.UTC.In .Location).Hour }}"), "7" },
        { WITH_TIME("{{ printf `%02d %s` .Month .Weekday }}"), "03 Saturday" },
        { WITH_TIME("{{ list .Month.String .Weekday.String }}"), "[March Saturday]" },
        { WITH_TIME("{{ list . .Month | toJson }}"), "[\"2025-03-29T07:08:09.012+01:00\",3]" },
        { WITH_TIME("{{ unixEpoch . | quote }}"), "\"1743228489\"" },
        { WITH_TIME("{{ dateModify `-1.5h` . }}, {{ date_modify `1w` . }}"),
          "2025-03-29 05:38:09.012 +0100 CET, 2025-03-29 07:08:09.012 +0100 CET" },
        { WITH_TIME("{{ mustDateModify `1ms` . | must_date_modify `1m` }}"),
          "2025-03-29 07:09:09.013 +0100 CET" },
        { "{{ mustDateModify `1w` now }}", .error = "not a duration" },
        { "{{ dateModify `1h` `2025` }}", .error = "needs a time" },
        { "{{ now.Sub 1 }}", .error = "needs a time" },
        { "{{ now.In `UTC` }}", .error = "Location" },
        { "{{ now.AddDate 9000 0 0 | mustToJson }}", .error = "9999" },
    };
    assert_calls(cases, NULL);
}

#define WITH_DURATION(body) \
    "{{ with (toDate `5` `0`).Sub (toDate `4:5` `1:30.25`) }}" body "{{ end }}"

TEST(durations_have_gos_methods_and_forms)
{
    static const call_case cases[] = {
        { WITH_DURATION("{{ . }} {{ .Abs.String }} {{ toJson . }}"),
          "-1m30.25s 1m30.25s -90250000000" },
        { WITH_DURATION("{{ list .Hours .Minutes .Seconds }}"),
          "[-0.025069444444444443 -1.5041666666666667 -90.25]" },
        { WITH_DURATION("{{ list .Milliseconds .Microseconds .Nanoseconds }}"),
          "[-90250 -90250000 -90250000000]" },
        { WITH_DURATION("{{ .Round 60000000000 }} {{ .Truncate 60000000000 }}"), "-2m0s -1m0s" },
        { "{{ now.Sub (toDate `2006` `1000`) }}", "2562047h47m16.854775807s" },
        { "{{ list (duration `+3601`) (duration (add 1 1)) (duration 2) (duration ` 2`) }}",
          "[1h0m1s 2s 0s 0s]" },
        { "{{ range list `1s` `61s` `24h` `-25h` `721h` `17521h` `x` }}{{ durationRound . }} {{ "
          "end }}",
          "0s 1m 24h 1d 1mo 2y 0s " },
        { "{{ durationRound (int64 5500000000) }} {{ durationRound 5500000000 }}", "5s 0s" },
    };
    assert_calls(cases, NULL);
}

TEST(the_clock_is_the_present)
{
    static const call_case cases[] = {
        { "{{ gt now.Unix 1700000000 }} {{ gt (date `2006` `0` | atoi) 2022 }}", "true true" },
        { "{{ now | dateModify `-49h` | ago | regexMatch `^49h\\d+m\\d+s$` }}", "true" },
        { "{{ ago -90000000000 }} {{ now | dateModify `-49h` | durationRound }}",
          "2562047h47m16.854775807s 2d" },
    };
    assert_calls(cases, NULL);
}

int main(void)
{
    setenv("TZ", "Europe/Berlin", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layouts_are_written_as_go_writes_them),
        cmocka_unit_test(text_is_read_as_go_reads_it),
        cmocka_unit_test(must_to_date_refuses_what_does_not_fit),
        cmocka_unit_test(a_time_has_gos_methods),
        cmocka_unit_test(durations_have_gos_methods_and_forms),
        cmocka_unit_test(the_clock_is_the_present),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
