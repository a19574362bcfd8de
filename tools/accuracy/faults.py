"""Faults. Each takes at least 30% from the path by its own arithmetic, or else says that its cost
is open. Where a second cause is as true as the first, it says that too."""

import random

from lab import GBIT, KIB, MBIT

from .arithmetic import ACK_SHARE, FRAME_BYTES, TCP_EFFICIENCY, cubic_bps
from .case import NO_LIMIT, Case, mbps, spread
from .sound import Change, set_queue, use_mode, use_udp

UNSCALED_WINDOW_BYTES = 65535
HARMLESS_SHARE = 0.85
FASTEST_UDP_BPS = {"relay": 150 * MBIT, "netem": 30 * MBIT}  # so that the sender keeps up


def cost_is_open(case: Case) -> None:
    case.truth.harmless_above_bps = HARMLESS_SHARE * TCP_EFFICIENCY * case.capacity_bps


def needs_ceiling(case: Case) -> None:
    case.state_link()
    case.ruled_out.add("cards")


def narrow_link(case: Case, dice: random.Random) -> str | None:
    hop_bps = case.capacity_bps * spread(dice, 0.08, 0.7)
    if not 5 * MBIT < hop_bps < 400 * MBIT:
        return None
    needs_ceiling(case)
    if case.on_relay and not case.routed:
        case.link = case.link.access(case.capacity_bps)
    case.capacity_bps = hop_bps
    case.link = case.link.narrow(hop_bps)
    set_queue(case, dice)
    return f"hop of {mbps(hop_bps)}"


def udp_into_narrow_link(case: Case, dice: random.Random) -> str | None:
    link_bps = case.capacity_bps
    note = narrow_link(case, dice)
    offered_bps = case.capacity_bps * dice.uniform(1.5, 4)
    use_udp(case, offered_bps)
    return note if offered_bps < min(0.9 * link_bps, FASTEST_UDP_BPS[case.emulator]) else None


def udp_flood_into_narrow_link(case: Case, dice: random.Random) -> str | None:
    """The sender's CPU is busy too, but a faster one would deliver no more."""
    note = narrow_link(case, dice)
    use_udp(case, 0)
    case.alone = True
    return note if case.capacity_bps < FASTEST_UDP_BPS[case.emulator] else None


def link_speed(case: Case, dice: random.Random) -> str | None:
    if case.routed or case.capacity_bps < 100 * MBIT:
        return None
    case.options += ["--link", f"{case.capacity_bps:.0f}"]
    case.capacity_bps /= 10
    case.link = case.link.negotiated(case.capacity_bps, dice.choice([case.sender, case.receiver]))
    case.ruled_out.add("cards")
    set_queue(case, dice)
    return "a card at a tenth of its speed"


def send_buffer(case: Case, dice: random.Random) -> str | None:
    size_bytes = round(case.pipe_bytes * spread(dice, 0.03, 0.5))
    # Linux overshoots a send buffer by up to one 64 KiB burst.
    if size_bytes < 16 * KIB or size_bytes + 64 * KIB > 0.65 * case.pipe_bytes:
        return None
    case.link = case.link.send_buffer(size_bytes, case.sender)
    return f"tcp_wmem {size_bytes // KIB} KiB"


def receive_window(case: Case, dice: random.Random) -> str | None:
    size_bytes = round(case.pipe_bytes * spread(dice, 0.05, 0.65))
    case.link = case.link.receive_buffer(size_bytes, case.receiver)
    return f"tcp_rmem {size_bytes // KIB} KiB" if size_bytes >= 16 * KIB else None


def tcp_options(case: Case, dice: random.Random) -> str | None:
    if UNSCALED_WINDOW_BYTES > 0.6 * case.pipe_bytes:
        return None
    case.truth.also_true.append("receive-window")
    case.ruled_out.add("options")
    if case.on_relay and dice.random() < 0.4:
        case.link = case.link.strip_options("window_scaling")
        return "window scaling stripped on the way"
    side = dice.choice([case.sender, case.receiver])
    case.link = case.link.disable_options("window_scaling", side=side)
    return f"no window scaling on the {side}"


def loss_that_limits(case: Case, dice: random.Random, burst_frames: int = 0) -> float | None:
    """BBR rides out any loss short of a broken link."""
    chance = spread(dice, 0.002, 0.04)
    limit_bps = cubic_bps(case.link.rtt_ms / 1000, chance / max(burst_frames, 1))
    return chance if case.congestion == "cubic" and limit_bps < 0.4 * case.capacity_bps else None


def loss(case: Case, dice: random.Random) -> str | None:
    burst_frames = dice.choice([0, 0, 3])
    if not (chance := loss_that_limits(case, dice, burst_frames)):
        return None
    case.link = case.link.loss(chance, case.way, burst_frames)
    case.ruled_out.add("loss")
    return f"loss {chance:.2%}{' in bursts' if burst_frames else ''}"


def udp_loss(case: Case, dice: random.Random) -> str | None:
    use_udp(case, min(case.capacity_bps * dice.uniform(0.1, 0.5), 30 * MBIT))
    case.link = case.link.loss(dice.uniform(0.02, 0.08), case.way)
    case.truth.also_true.append("rate-limit")
    return f"loss {case.lane.loss:.2%}"


def rr_loss(case: Case, dice: random.Random) -> str | None:
    """Each loss costs a timeout of 200 ms, so most of the time is spent waiting for one."""
    use_mode(case, "rr")
    case.link = case.link.loss(dice.uniform(0.015, 0.05))
    return f"loss {case.lane.loss:.2%}" if case.lane.loss * 200 > case.link.rtt_ms else None


def policer(case: Case, dice: random.Random) -> str | None:
    case.capacity_bps *= spread(dice, 0.1, 0.6)
    burst_bytes = round(max(case.capacity_bps / 8 * spread(dice, 0.005, 0.1), 32 * KIB))
    case.link = case.link.policer(case.capacity_bps, burst_bytes, case.way)
    note = f"policer {mbps(case.capacity_bps)} with {burst_bytes // KIB} KiB"
    return note if case.capacity_bps > 3 * MBIT else None


def per_flow_limit(case: Case, dice: random.Random) -> str | None:
    needs_ceiling(case)
    rate_bps = case.capacity_bps * spread(dice, 0.05, 0.3)
    burst_s = max(case.link.rtt_ms / 1000, spread(dice, 0.02, 0.1))
    case.link = case.link.flow_policer(rate_bps, round(max(rate_bps / 8 * burst_s, 64 * KIB)),
                                       case.way)
    case.capacity_bps = rate_bps
    return f"each flow held to {mbps(rate_bps)}" if rate_bps > 3 * MBIT else None


def packet_rate(case: Case, dice: random.Random) -> str | None:
    needs_ceiling(case)
    case.capacity_bps *= spread(dice, 0.12, 0.6)
    per_s, queued = case.capacity_bps / 8 / FRAME_BYTES, case.on_relay and dice.random() < 0.6
    case.link = case.link.packet_rate(per_s, case.way, queued)
    if queued:
        set_queue(case, dice)
    else:
        case.truth.also_true.append("policer")
    return f"{per_s:.0f} packets a second, the rest {'wait' if queued else 'dropped'}" \
        if 500 < per_s < 30_000 else None


def burst_credit(case: Case, dice: random.Random) -> str | None:
    base_bps, lasts_s = case.capacity_bps * spread(dice, 0.12, 0.45), dice.uniform(1.5, 4)
    credit_bytes = round((case.capacity_bps - base_bps) / 8 * lasts_s)
    case.link = case.link.burst_credit(credit_bytes, base_bps, case.way)
    case.capacity_bps = base_bps
    return f"credit for {lasts_s:.1f} s, then {mbps(base_bps)}" if base_bps > 4 * MBIT else None


def shallow_queue(case: Case, dice: random.Random) -> str | None:
    """CUBIC sends a millisecond's worth at once, and that alone overflows the queue."""
    frames = dice.randint(4, 12)
    if (case.congestion != "cubic" or not case.routed
            or frames * FRAME_BYTES > min(0.1 * case.pipe_bytes, case.capacity_bps / 8000)):
        return None
    case.link = case.link.queue(frames * FRAME_BYTES, case.way)
    case.ruled_out |= {"queue", "loss"}
    cost_is_open(case)
    return f"queue of {frames} frames"


def datagram_above_queue(case: Case, dice: random.Random) -> str | None:
    if not case.routed or not 20 * MBIT < case.capacity_bps < 150 * MBIT:
        return None
    use_udp(case, 5 * MBIT)
    case.options += ["--message-size", "63K"]
    case.link = case.link.queue(dice.randint(20, 40) * KIB, case.way)
    case.ruled_out |= {"queue", "ipv6"}
    case.truth.also_true += ["fragmentation", "rate-limit"]
    return f"queue of {case.link.queue_bytes(case.lane) // KIB} KiB"


def varying_capacity(case: Case, dice: random.Random) -> str | None:
    low_bps, period_ms = case.capacity_bps * dice.uniform(0.1, 0.3), spread(dice, 300, 1500)
    case.link = case.link.wandering(low_bps, period_ms)
    case.ruled_out |= {"share", "way-back"}
    case.truth.also_true += ["bufferbloat", "narrow-link"]
    return f"rate wanders down to {mbps(low_bps)} every {period_ms:.0f} ms" \
        if 2 * MBIT < low_bps < 100 * MBIT else None


def outages(case: Case, dice: random.Random) -> str | None:
    """A sixth of the time or more, and TCP's timeouts take about as much again."""
    length_ms = dice.uniform(220, 600)
    period_ms = length_ms * dice.uniform(3.5, 6)
    case.link = case.link.outages(length_ms, period_ms, dice.choice(["both", "both", case.way]))
    case.truth.also_true += ["stall", "loss"]
    return f"dead for {length_ms:.0f} ms in every {period_ms:.0f}"


def bad_path(case: Case, dice: random.Random) -> str | None:
    members = dice.choice([2, 2, 3, 4])
    case.ruled_out.add("hashing")
    case.truth.warning_suffices, case.comparable = True, False
    if dice.random() < 0.35:
        rate_bps = case.capacity_bps * dice.uniform(0.1, 0.4)
        case.link = case.link.bad_path(1 / members, rate_bps=rate_bps, way=case.way)
        case.truth.also_true += ["narrow-link", "bufferbloat"]
        return f"1 flow in {members} meets {mbps(rate_bps)}" if rate_bps > 3 * MBIT else None
    if not (chance := loss_that_limits(case, dice)):
        return None
    case.link = case.link.bad_path(1 / members, loss=chance, way=case.way)
    case.truth.also_true.append("loss")
    return f"1 flow in {members} loses {chance:.2%}"


def duplex_mismatch(case: Case, dice: random.Random) -> str | None:
    if case.routed or case.capacity_bps > 100 * MBIT:
        return None  # faster Ethernet has no half duplex
    half = dice.choice([None, case.sender, case.receiver])
    case.link = case.link.duplex_mismatch(half)
    case.ruled_out.add("cards")
    case.truth.also_true.append("loss")
    cost_is_open(case)
    return f"half duplex at {half or 'a switch'}"


def reverse_path(case: Case, dice: random.Random) -> str | None:
    """A tenth to a quarter of what the acknowledgements need, though TCP can do with fewer."""
    # The cards coalesce segments, so a fast link has no more acknowledgements than a slow one.
    back_bps = min(case.capacity_bps, 150 * MBIT) * ACK_SHARE * spread(dice, 0.07, 0.25)
    queue_bytes = round(back_bps / 8 * spread(dice, 0.1, 0.5))
    # netem counts its queue in frames, and an acknowledgement is a small one.
    queue_bytes *= 1 if case.on_relay else FRAME_BYTES // 90
    case.link = case.link.narrow(back_bps, case.way_back).queue(queue_bytes, case.way_back)
    case.ruled_out.add("way-back")
    case.truth.also_true.append("bufferbloat")
    cost_is_open(case)
    return f"{back_bps / 1000:.0f} kbit/s back" if back_bps > 150_000 else None


def black_hole(case: Case, dice: random.Random) -> str | None:
    size_bytes = dice.randint(1280, 1492)
    case.link = case.link.black_hole(size_bytes)
    case.comparable = False
    case.truth.also_true += ["small-mtu", "stall"]
    return f"nothing over {size_bytes} bytes"


def cross_traffic(case: Case, dice: random.Random) -> str | None:
    if case.capacity_bps > 200 * MBIT:
        return None  # more than the lab's sender can make
    rate_bps = case.capacity_bps * dice.uniform(0.35, 0.7)
    udp = case.on_relay and dice.random() < 0.6
    case.link = case.link.cross_traffic(rate_bps, case.sender, udp)
    case.ruled_out |= {"udp", "hashing"}
    cost_is_open(case)  # the other flow may give way, or lose the race for the queue
    return f"{mbps(rate_bps)} of other {'UDP' if udp else 'TCP'} from the sender"


def traffic_in_the_middle(case: Case, dice: random.Random) -> str | None:
    """From the ends, what others leave over is a narrower or a changing hop."""
    needs_ceiling(case)
    rate_bps = case.capacity_bps * dice.uniform(0.45, 0.75)
    case.link = case.link.others(rate_bps, case.way)
    case.ruled_out.add("share")
    case.truth.causes += ["narrow-link", "varying-capacity"]
    cost_is_open(case)
    return f"other people send {mbps(rate_bps)}"


def short_of_cpu(case: Case, dice: random.Random, sending: bool) -> str | None:
    side = case.sender if sending else case.receiver
    if case.link.rtt_ms > 2 or case.capacity_bps < (GBIT if case.on_relay else 120 * MBIT):
        return None
    case.alone, case.comparable = True, False
    cost_is_open(case)
    if not case.on_relay:
        cores = dice.uniform(0.02, 0.04)
        case.link = case.link.cpu_quota(cores, side)
        case.options += ["--portable", "--message-size", "8K"]
        case.truth.also_true += ["small-writes", "stall"]
        return f"{side} has {cores:.1%} of a CPU"
    # The tuned path fills a gigabit on what low priority leaves it. So the sender has to copy, and
    # the receiver gets the lowest priority that there is.
    case.link = case.link.starve(side)
    if sending:
        case.options += ["--message-size", "16K"]
    else:
        case.idle_side = side
    return f"{side} starved"


def small_writes(case: Case, dice: random.Random) -> str | None:
    """Filling the path would take five million system calls a second, or more."""
    if case.capacity_bps < 100 * MBIT:
        return None
    size_bytes = round(spread(dice, 1, case.capacity_bps / (40 * MBIT)))
    case.options += ["--message-size", str(size_bytes)]
    case.alone, case.comparable = True, False
    case.truth.also_true.append("sender-cpu")
    return "tiny messages"


def paced(case: Case, dice: random.Random) -> str | None:
    """A test that gets the rate it asked for may also be called healthy."""
    case.options += ["--rate", f"{round(case.capacity_bps * dice.uniform(0.1, 0.7), -4):.0f}"]
    case.truth.causes.append(NO_LIMIT)
    case.comparable = False
    return "paced"


def shaper(case: Case, dice: random.Random) -> str | None:
    if "--link" not in case.options:  # or the shaper would be the ceiling
        case.options += ["--link", f"{case.capacity_bps:.0f}"]
    case.capacity_bps *= dice.uniform(0.1, 0.65)
    case.link = case.link.shaper(case.capacity_bps, case.sender, max(20, case.link.rtt_ms))
    case.truth.also_true.append("bufferbloat")
    return f"local shaper at {mbps(case.capacity_bps)}" if case.capacity_bps > 3 * MBIT else None


def receive_buffer(case: Case, dice: random.Random) -> str | None:
    """Jitter delivers bunches, the socket holds a few datagrams, and the path loses none."""
    rate_bps = FASTEST_UDP_BPS[case.emulator] * dice.uniform(0.5, 1)
    jitter_ms = dice.uniform(8, 20)
    use_udp(case, rate_bps)
    case.link = case.link.jitter(jitter_ms, case.way).buffer_limit(4 * KIB, case.receiver)
    case.ruled_out |= {"jitter", "queue"}
    case.truth.also_true += ["rate-limit", "buffer-clamped", "loss"]
    case.truth.harmless_below_loss = 0.01
    note = f"rmem_max 4 KiB, jitter {jitter_ms:.0f} ms"
    return note if rate_bps < 0.6 * case.capacity_bps else None


def syn_drops(case: Case, dice: random.Random) -> str | None:
    """A connection takes two round trips, and up to 5 ms of the hosts' time."""
    use_mode(case, "connect")
    per_s = round(spread(dice, 20, 150))
    case.link = case.link.syn_limit(per_s)
    case.ruled_out.add("jitter")
    case.truth.also_true.append("stall")
    return f"{per_s} SYNs a second" if per_s < 0.5 * 1000 / (2 * case.link.rtt_ms + 5) else None


def paused_client(case: Case, dice: random.Random) -> str | None:
    """Any answer will do that leaves the path alone."""
    length_s = dice.uniform(1.5, 3)
    case.link = case.link.pause(dice.uniform(1, 2), length_s)
    case.truth.causes = ["stall", "receiver-cpu" if case.reverse else "sender-cpu", NO_LIMIT]
    case.comparable = False
    return f"client stopped for {length_s:.1f} s"


# The ways to bring each cause about. One that stands twice is drawn twice as often.
FAULTS: dict[str, list[Change]] = {
    "narrow-link": [*[narrow_link] * 3, udp_into_narrow_link, udp_flood_into_narrow_link],
    "link-speed": [link_speed],
    "send-buffer": [send_buffer],
    "receive-window": [receive_window],
    "loss": [loss, loss, udp_loss, rr_loss],
    "policer": [policer],
    "duplex-mismatch": [duplex_mismatch],
    "reverse-path": [reverse_path],
    "mtu-black-hole": [black_hole],
    "cross-traffic": [cross_traffic, cross_traffic, traffic_in_the_middle],
    "sender-cpu": [lambda case, dice: short_of_cpu(case, dice, sending=True)],
    "receiver-cpu": [lambda case, dice: short_of_cpu(case, dice, sending=False)],
    "small-writes": [small_writes],
    "rate-limit": [shaper, shaper, paced],
    "shallow-queue": [shallow_queue, shallow_queue, shallow_queue, datagram_above_queue],
    "packet-rate": [packet_rate],
    "per-flow-limit": [per_flow_limit],
    "burst-credit": [burst_credit],
    "varying-capacity": [varying_capacity],
    "outages": [outages],
    "bad-path": [bad_path],
    "tcp-options": [tcp_options],
    "receive-buffer": [receive_buffer],
    "syn-drops": [syn_drops],
    "paused-client": [paused_client],
}
NEED_RELAY: list[Change] = [link_speed, duplex_mismatch, traffic_in_the_middle,
                            udp_flood_into_narrow_link]

# The second of each pair limits what the first leaves, so both are true.
PAIRS = [("narrow-link", "send-buffer"), ("narrow-link", "loss"), ("narrow-link", "receive-window"),
         ("policer", "receive-window"), ("narrow-link", "cross-traffic"),
         ("narrow-link", "outages"), ("narrow-link", "tcp-options")]
