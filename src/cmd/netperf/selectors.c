/* The names, headers and order are netperf's interface: scripts match them byte for byte. */
#include "cmd/netperf/selectors.h"

/* clang-format off */
#define ROW(name, header, format, decimals, member, first) \
    { name, header, format, decimals, offsetof(struct figures, member), NULL, first }
#define INTEGER(name, header, member) ROW(name, header, SELECT_INTEGER, 0, member, false)
#define HEX(name, header, member) ROW(name, header, SELECT_HEX, 0, member, false)
#define REAL(name, header, decimals, member) ROW(name, header, SELECT_REAL, decimals, member, false)
#define STRING(name, header, member) ROW(name, header, SELECT_TEXT, 0, member, false)
#define QUOTED(name, header, member) ROW(name, header, SELECT_QUOTED, 0, member, false)
#define FIXED(name, header, text) { name, header, SELECT_FIXED, 0, 0, text, false }
#define RETIRED(name, header) FIXED(name, header, "Deprecated")

/* Each group exists for both ends: N starts its names, H its headers, and `e` is the end. */
#define LOCAL(GROUP) GROUP("LOCAL_", "Local;", END_CLIENT)
#define REMOTE(GROUP) GROUP("REMOTE_", "Remote;", END_SERVER)
#define BOTH(GROUP) LOCAL(GROUP), REMOTE(GROUP)

#define BUFFER(N, H, e, io) \
    INTEGER(N "_SIZE_REQ", H " Socket;Size;Requested", ends[e].io.buffer_requested_bytes), \
    INTEGER(N "_SIZE", H " Socket;Size;Initial", ends[e].io.buffer_initial_bytes), \
    INTEGER(N "_SIZE_END", H " Socket;Size;Final", ends[e].io.buffer_final_bytes)

#define CALL_SIZES(N, H, e) \
    INTEGER(N "SEND_SIZE", H "Send;Size", ends[e].send.call_bytes), \
    INTEGER(N "RECV_SIZE", H "Recv;Size", ends[e].receive.call_bytes)

#define CPU_USE(N, H, e) \
    ROW(N "CPU_UTIL", H "CPU;Util;%", SELECT_REAL, 2, ends[e].cpu_percent, (e) == END_CLIENT), \
    REAL(N "CPU_PERCENT_USER", H "CPU;User;%", 2, ends[e].user_percent), \
    REAL(N "CPU_PERCENT_SYSTEM", H "CPU;System;%", 2, ends[e].system_percent), \
    REAL(N "CPU_PERCENT_IOWAIT", H "CPU;I/O;%", 2, ends[e].iowait_percent), \
    REAL(N "CPU_PERCENT_IRQ", H "CPU;IRQ;%", 2, ends[e].irq_percent), \
    REAL(N "CPU_PERCENT_SWINTR", H "CPU;swintr;%", 2, ends[e].softirq_percent), \
    STRING(N "CPU_METHOD", H "CPU;Util;Method", ends[e].cpu_method), \
    REAL(N "SD", H "Service;Demand", 3, ends[e].service_demand_us)

#define CPU_WIDTH(N, H, e) REAL(N "CPU_CONFID", H "CPU;Confidence;Width (%)", 3, ends[e].cpu_width_percent)
#define RETRANSMISSIONS(N, H, e) INTEGER(N "TRANSPORT_RETRANS", H "Transport;Retransmissions", ends[e].retransmissions)

#define THROUGHPUTS(N, H, e) \
    ROW(N "SEND_THROUGHPUT", H "Send;Throughput", SELECT_REAL, 2, ends[e].send.throughput, (e) == END_CLIENT), \
    REAL(N "RECV_THROUGHPUT", H "Recv;Throughput", 2, ends[e].receive.throughput)

#define CPUS(N, H, e) \
    INTEGER(N "CPU_BIND", H "CPU;Bind", ends[e].cpu_bound), \
    INTEGER(N "CPU_COUNT", H "CPU;Count", ends[e].cpu_count), \
    REAL(N "CPU_PEAK_UTIL", H "Peak;Per CPU;Util %", 2, ends[e].peak_percent), \
    INTEGER(N "CPU_PEAK_ID", H "Peak;Per CPU;ID", ends[e].peak_cpu), \
    RETIRED(N "CPU_MODEL", H "CPU;Model"), \
    FIXED(N "CPU_FREQUENCY", H "CPU;Frequency;MHz", "0")

#define ADDRESS(N, H, e) \
    INTEGER(N "PORT", H "Port", ends[e].port), \
    STRING(N "ADDR", H "Address", ends[e].host), \
    INTEGER(N "FAMILY", H "Family", ends[e].family)

#define CALLS(N, H, e) \
    INTEGER(N "SEND_CALLS", H "Send;Calls", ends[e].send.calls), \
    INTEGER(N "RECV_CALLS", H "Recv;Calls", ends[e].receive.calls), \
    REAL(N "BYTES_PER_RECV", H "Bytes;Per;Recv", 2, ends[e].receive.bytes_per_call), \
    REAL(N "BYTES_PER_SEND", H "Bytes;Per;Send", 2, ends[e].send.bytes_per_call), \
    INTEGER(N "BYTES_SENT", H "Bytes;Sent", ends[e].send.bytes), \
    INTEGER(N "BYTES_RECVD", H "Bytes;Received", ends[e].receive.bytes), \
    INTEGER(N "BYTES_XFERD", H "Bytes;Xferred", ends[e].moved_bytes), \
    INTEGER(N "SEND_OFFSET", H "Send;Offset", ends[e].send.offset_bytes), \
    INTEGER(N "RECV_OFFSET", H "Recv;Offset", ends[e].receive.offset_bytes), \
    INTEGER(N "SEND_ALIGN", H "Send;Alignment", ends[e].send.alignment_bytes), \
    INTEGER(N "RECV_ALIGN", H "Recv;Alignment", ends[e].receive.alignment_bytes), \
    INTEGER(N "SEND_WIDTH", H "Send;Width", ends[e].send.width), \
    INTEGER(N "RECV_WIDTH", H "Recv;Width", ends[e].receive.width), \
    FIXED(N "SEND_DIRTY_COUNT", H "Send;Dirty;Count", "-1"), \
    FIXED(N "RECV_DIRTY_COUNT", H "Recv;Dirty;Count", "-1"), \
    FIXED(N "RECV_CLEAN_COUNT", H "Recv;Clean;Count", "-1"), \
    INTEGER(N "NODELAY", H "NODELAY", ends[e].no_delay), \
    INTEGER(N "CORK", H "Cork", ends[e].cork)

#define SYSTEM(N, H, e) \
    { N "SYSNAME", H "Sysname", SELECT_FIXED, 0, 0, "Deprecated", (e) == END_CLIENT }, \
    RETIRED(N "SYSTEM_MODEL", H "System;Model"), \
    RETIRED(N "RELEASE", H "Release"), \
    RETIRED(N "VERSION", H "Version"), \
    RETIRED(N "MACHINE", H "Machine")

#define INTERFACE(N, H, e) \
    RETIRED(N "INTERFACE_NAME", H "Interface;Name"), \
    FIXED(N "INTERFACE_VENDOR", H "Interface;Vendor", "0xfffffffe"), \
    FIXED(N "INTERFACE_DEVICE", H "Interface;Device", "0xfffffffe"), \
    FIXED(N "INTERFACE_SUBVENDOR", H "Interface;Subvendor", "0xfffffffe"), \
    FIXED(N "INTERFACE_SUBDEVICE", H "Interface;Subdevice", "0xfffffffe"), \
    RETIRED(N "DRIVER_NAME", H "Driver;Name"), \
    RETIRED(N "DRIVER_VERSION", H "Driver;Version"), \
    RETIRED(N "DRIVER_FIRMWARE", H "Driver;Firmware"), \
    RETIRED(N "DRIVER_BUS", H "Driver;Bus"), \
    RETIRED(N "INTERFACE_SLOT", H "Interface;Slot")

#define PACING(N, H, e) \
    INTEGER(N "INTERVAL_USECS", H "Interval;Usecs", ends[e].interval_us), \
    INTEGER(N "INTERVAL_BURST", H "Interval;Burst", ends[e].burst_calls)

#define SECURITY(N, H, id, number) \
    FIXED(N "SECURITY_TYPE_ID", H "OS;Security;Type" id, "0"), \
    RETIRED(N "SECURITY_TYPE", H "OS;Security;Type"), \
    FIXED(N "SECURITY_ENABLED_NUM", H "OS;Security;Enabled" number, "0"), \
    RETIRED(N "SECURITY_ENABLED", H "OS;Security;Enabled"), \
    RETIRED(N "SECURITY_SPECIFIC", H "OS;Security;Specific")

#define PRIORITY(N, H, e) INTEGER(N "SOCKET_PRIO", H "Socket;Priority", ends[e].priority)
#define TOS(N, H, e) HEX(N "SOCKET_TOS", H "Socket;TOS", ends[e].tos)
#define CONGESTION(N, H, e) STRING(N "CONG_CONTROL", H "Congestion;Control;Algorithm", ends[e].congestion)
#define FILL_FILE(N, H, e) STRING(N "FILL_FILE", H "Fill;File", ends[e].fill_file)

const struct selector selectors[] = {
    FIXED("OUTPUT_NONE", " ", " "),
    STRING("SOCKET_TYPE", "Socket;Type", socket_type),
    STRING("PROTOCOL", "Protocol", protocol),
    STRING("DIRECTION", "Direction", direction),
    REAL("ELAPSED_TIME", "Elapsed;Time;(sec)", 2, elapsed_s),
    REAL("THROUGHPUT", "Throughput", 2, throughput),
    STRING("THROUGHPUT_UNITS", "Throughput;Units", throughput_unit),
    BUFFER("LSS", "Local;Send", END_CLIENT, send),
    BUFFER("LSR", "Local;Recv", END_CLIENT, receive),
    BUFFER("RSS", "Remote;Send", END_SERVER, send),
    BUFFER("RSR", "Remote;Recv", END_SERVER, receive),
    BOTH(CALL_SIZES),
    INTEGER("REQUEST_SIZE", "Request;Size;Bytes", request_bytes),
    INTEGER("RESPONSE_SIZE", "Response;Size;Bytes", response_bytes),

    BOTH(CPU_USE),
    STRING("SD_UNITS", "Service;Demand;Units", demand_unit),
    INTEGER("CONFIDENCE_LEVEL", "Confidence;Level;Percent", confidence_percent),
    REAL("CONFIDENCE_INTERVAL", "Confidence;Width;Target", 6, target_width_percent),
    INTEGER("CONFIDENCE_ITERATION", "Confidence;Iterations;Run", iterations),
    REAL("THROUGHPUT_CONFID", "Throughput;Confidence;Width (%)", 3, width_percent),
    BOTH(CPU_WIDTH),
    REAL("TRANSACTION_RATE", "Transaction;Rate;Tran/s", 3, transactions_per_second),
    REAL("RT_LATENCY", "Round;Trip;Latency;usec/tran", 3, round_trip_us),
    INTEGER("BURST_SIZE", "Initial;Burst;Requests", extra_in_flight),
    BOTH(RETRANSMISSIONS),
    INTEGER("TRANSPORT_MSS", "Transport;MSS;bytes", mss_bytes),

    BOTH(THROUGHPUTS),
    BOTH(CPUS),
    ADDRESS("SOURCE_", "Source;", END_CLIENT),
    ADDRESS("DEST_", "Destination;", END_SERVER),
    BOTH(CALLS),

    BOTH(SYSTEM),
    BOTH(INTERFACE),
    BOTH(PACING),
    SECURITY("LOCAL_", "Local;", " ID", " Num"),
    SECURITY("REMOTE_", "Remote;", "", ""),
    QUOTED("RESULT_BRAND", "Result;Tag", brand),
    STRING("UUID", "Test;UUID", uuid),
    INTEGER("MIN_LATENCY", "Minimum;Latency;Microseconds", min_latency_us),
    INTEGER("MAX_LATENCY", "Maximum;Latency;Microseconds", max_latency_us),
    INTEGER("P50_LATENCY", "50th;Percentile;Latency;Microseconds", p50_latency_us),
    INTEGER("P90_LATENCY", "90th;Percentile;Latency;Microseconds", p90_latency_us),
    INTEGER("P99_LATENCY", "99th;Percentile;Latency;Microseconds", p99_latency_us),
    REAL("MEAN_LATENCY", "Mean;Latency;Microseconds", 2, mean_latency_us),
    REAL("STDDEV_LATENCY", "Stddev;Latency;Microseconds", 2, latency_deviation_us),
    BOTH(PRIORITY),
    BOTH(TOS),
    BOTH(CONGESTION),
    BOTH(FILL_FILE),
    QUOTED("COMMAND_LINE", "Command;Line", command_line),
};
/* clang-format on */

const size_t selector_count = COUNT_OF(selectors);
