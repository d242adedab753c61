"""PROSPECT and 4SAIL at each wavelength, in float32.

Wavelengths come in tiles of a fixed width, so that a tile's work stays in the first-level cache. Each step is
a short loop without calls or branches, which LLVM turns into vector instructions. Absorptances are carried
as such, never as 1 - r - t, which is what lets float32 stay within 2e-5 of the authors' Fortran.
"""

import math
from functools import partial
from typing import Any

import numpy as np

from leaflight.physics.compiling import helper, kernel

WIDTH = 192  # 11 tiles hold 400–2500 nm
ABSORBERS = ("cab", "car", "ant", "cbrown", "cw", "cm", "prot", "cbc")
REFLECTED, TRANSMITTED, LEAF_ABSORBED, TO_VIEW, TO_SKY, ABSORBED = range(6)

SCENE = np.dtype([(name, "f4") for name in ("N", *ABSORBERS, "psoil", "rsoil", "skyl")])
# t12, t21: the surface's transmittance inwards and outwards; cone: that for the lamp's 40°, over t12.
TILE = np.dtype(
    [(name, "f4", WIDTH) for name in (*ABSORBERS, "t12", "t21", "cone", "dry", "wet", "sun", "sky")]
)
_LEAF = ("k", "theta", "u", "t", "a", "b", "rho", "tau", "absorbed")
_LAYER = ("m", "e", "e1", "rdd", "tdd", "rsd", "tsd", "rdo", "tdo", "rso")
WORK = np.dtype([(name, "f4", WIDTH) for name in (*_LEAF, *_LAYER, "out")])

F = np.float32
ZERO, HALF, ONE, TWO = F(0), F(0.5), F(1), F(2)
_LN2 = F(math.log(2))
_ROUND = F(1.5 * 2**23)  # adding it leaves a rounded integer in the low bits
_LEAST_ABSORPTANCE = F(3e-5)  # below this, 4SAIL's 0/0 at no absorption costs more digits than the floor


@helper
def _decay(x: Any) -> tuple[Any, Any]:
    """exp(-x) and 1 - exp(-x) for x >= 0, each to float32's relative precision."""
    x = x if x < F(60) else F(60)
    shifted = F(_ROUND - x * F(1 / _LN2))
    f = -x - (shifted - _ROUND) * _LN2
    scale = np.int32((shifted.view(np.int32) + 127) << 23).view(np.float32)
    tail = F(0.49999994) + f * (F(0.16666521) + f * (F(0.04166839) + f * (F(0.00836871) + f * F(0.00138146))))
    rise = scale * (f + f * f * tail)
    return scale + rise, (ONE - scale) - rise


@helper
def _log1p(x: Any) -> Any:
    """log(1 + x) for x >= 0, to float32's relative precision."""
    exponent = np.int32(np.int32(F(ONE + x).view(np.int32) - 0x3F3504F3) >> 23)  # halves split at √2
    scale = np.int32((127 - exponent) << 23).view(np.float32)
    f = x * scale + (scale - ONE)
    s = f / (TWO + f)
    z = s * s
    return F(exponent) * _LN2 + s * (TWO + z * (F(0.66666776) + z * (F(0.39977541) + z * F(0.29871728))))


@helper
def _plate(scene: Any, tile: Any, work: Any) -> None:
    """One absorbing plate with rough faces (Allen et al. 1969): its r, t and absorptance."""
    per_plate = ONE / scene.N
    for i in range(WIDTH):
        k = scene.cab * tile.cab[i] + scene.car * tile.car[i] + scene.ant * tile.ant[i]
        k += scene.cbrown * tile.cbrown[i] + scene.cw * tile.cw[i] + scene.cm * tile.cm[i]
        k = (k + scene.prot * tile.prot[i] + scene.cbc * tile.cbc[i]) * per_plate + F(1e-10)
        work.k[i] = k = k if k < F(40) else F(40)
        work.theta[i], work.u[i] = _decay(k)
    for i in range(WIDTH):
        # The interior transmits 2 E3(k) = exp(-k) q / (q + p), a minimax fit that is good to 6e-7.
        k = work.k[i]
        p = F(0.188612437) + k * (F(0.719888066) + k * (F(0.599052304) + k * F(0.102533817)))
        p = k * (F(5.85548984e-8) + k * (F(7.69779462e-5) + k * (F(0.00965633303) + k * p)))
        q = F(0.213080456) + k * (F(0.96510569) + k * (ONE + k * F(0.204829054)))
        q = F(5.85602798e-8) + k * (F(7.73948129e-5) + k * (F(0.00999218887) + k * q))
        whole, through, stopped = q + p, q * work.theta[i], p + q * work.u[i]
        back = (ONE - tile.t21[i]) * through
        entering = tile.t12[i] / ((whole - back) * (whole + back))
        work.t[i] = entering * tile.t21[i] * through * whole
        work.absorbed[i] = entering * stopped * (whole + back)


@helper
def _leaf(scene: Any, tile: Any, work: Any) -> None:
    """A pile of N plates (Stokes 1862), lit within 40° of the normal: rho, tau and absorptance."""
    for i in range(WIDTH):
        t, absorbed = work.t[i], work.absorbed[i]
        r = ONE - t - absorbed
        dark, bright = absorbed * (absorbed + TWO * t), absorbed * (absorbed + TWO * r)
        root = np.sqrt(dark * (TWO - absorbed) * (absorbed + TWO * r))
        half = HALF / (r * t)
        work.a[i], work.b[i] = (dark + root) * t * half, (bright + root) * r * half
    for i in range(WIDTH):
        work.b[i] = scene.N * _log1p(work.b[i])
    for i in range(WIDTH):
        b, b1 = _decay(work.b[i])
        a1 = work.a[i]
        a = ONE + a1
        scale = tile.cone[i] / ((a1 + b1) * (a + b))
        work.rho[i] = ONE - tile.cone[i] + scale * a * b1 * (ONE + b)
        work.tau[i] = scale * b * a1 * (a + ONE)
        work.absorbed[i] = scale * a1 * b1 * (a1 + b1)


@helper
def _crossing(k: Any, gap: Any, m: Any, e: Any, lai: Any) -> Any:
    """(exp(-m lai) - exp(-k lai)) / (k - m), by its series where real spectra cross k = m."""
    d = (k - m) * lai
    d2 = d * d
    series = HALF * lai * (e + gap) * (ONE - d2 * (F(1 / 12) - d2 * F(1 / 120)))
    return (e - gap) / (k - m) if d2 > F(0.04) else series


@helper
def _layer(canopy: Any, work: Any) -> None:
    """The leaves over a black ground, from sun (s) or diffuse light (d) to diffuse light or the view (o)."""
    lai, ks, ko, bf, tss, too = canopy.lai, canopy.ks, canopy.ko, canopy.bf, canopy.tss, canopy.too
    for i in range(WIDTH):
        absorbed = work.absorbed[i] if work.absorbed[i] > _LEAST_ABSORPTANCE else _LEAST_ABSORPTANCE
        work.absorbed[i] = absorbed
        work.m[i] = m = np.sqrt(absorbed * (ONE + bf * (work.rho[i] - work.tau[i])))
        work.e[i], work.e1[i] = _decay(m * lai)
    for i in range(WIDTH):
        rho, tau, m, e, e1 = work.rho[i], work.tau[i], work.m[i], work.e[i], work.e1[i]
        mean, skew = HALF * (ONE - work.absorbed[i]), HALF * bf * (rho - tau)
        per_loss = ONE / (mean + skew + work.absorbed[i] + m)
        deep, open_ = (mean + skew) * per_loss, TWO * m * per_loss  # an infinite canopy's r, and 1 - r²
        echo, deep_e = e1 * (ONE + e), deep * e
        bounces = ONE / (open_ + deep * deep * echo)
        even, odd = mean * (ONE + deep), skew * (ONE - deep)
        ps, qs, po, qo = ks * even - odd, ks * even + odd, ko * even - odd, ko * even + odd
        js, jo = _crossing(ks, tss, m, e, lai), _crossing(ko, too, m, e, lai)
        per_both = ONE / ((ks + m) * (ko + m))
        per_s, per_o = (ko + m) * per_both, (ks + m) * per_both
        down_s, up_s = ps * js, qs * (e1 + e * canopy.shaded) * per_s
        down_o, up_o = po * jo, qo * (e1 + e * canopy.hidden) * per_o
        work.rdd[i], work.tdd[i] = deep * echo * bounces, open_ * e * bounces
        work.tsd[i], work.rsd[i] = (down_s - deep_e * up_s) * bounces, (up_s - deep_e * down_s) * bounces
        work.tdo[i] = tdo = (down_o - deep_e * up_o) * bounces
        work.rdo[i] = rdo = (up_o - deep_e * down_o) * bounces
        gs, go = (canopy.z - too * js) * per_o, (canopy.z - tss * jo) * per_s
        multiple = (qo * ps * gs + po * qs * go - deep * (rdo * up_s + tdo * down_s)) / open_
        work.rso[i] = canopy.once_rho * rho + canopy.once_tau * tau + multiple


@helper
def _over_soil(scene: Any, canopy: Any, tile: Any, work: Any, quantity: int) -> None:
    """The layer over a Lambertian soil, under the sun and the sky in their shares."""
    tss, too = canopy.tss, canopy.too
    dry, wet = scene.rsoil * scene.psoil, scene.rsoil * (ONE - scene.psoil)
    for i in range(WIDTH):
        soil = dry * tile.dry[i] + wet * tile.wet[i]
        rdd, tdd, tsd, tdo = work.rdd[i], work.tdd[i], work.tsd[i], work.tdo[i]
        bounces = ONE / (ONE - soil * rdd)
        if quantity == TO_VIEW:
            paths = (tss + tsd) * tdo + (tsd + tss * soil * rdd) * too
            direct = work.rso[i] + soil * (canopy.tsso + bounces * paths)
            diffuse = work.rdo[i] + soil * bounces * tdd * (tdo + too)
        else:
            direct = work.rsd[i] + soil * bounces * tdd * (tsd + tss)
            diffuse = rdd + soil * bounces * tdd * tdd
            if quantity == ABSORBED:
                direct = ONE - direct - (ONE - soil) * bounces * (tss + tsd)
                diffuse = ONE - diffuse - (ONE - soil) * bounces * tdd
        sky = scene.skyl * tile.sky[i]
        work.out[i] = direct + (diffuse - direct) * sky / (sky + (ONE - scene.skyl) * tile.sun[i])


@helper
def _copy(values: Any, out: Any, start: int) -> None:
    part = out[start : start + WIDTH]
    for i in range(len(part)):
        part[i] = values[i]


@kernel
def spectra(scenes: Any, canopies: Any, tiles: Any, quantity: int, scratch: Any, out: Any) -> None:
    """Fill ``out``, scenes × wavelengths. ``scratch`` is one ``WORK`` record; a leaf needs no ``canopies``."""
    work = scratch[0]
    for row in range(len(scenes)):
        scene = scenes[row]
        for position in range(len(tiles)):
            tile = tiles[position]
            _plate(scene, tile, work)
            _leaf(scene, tile, work)
            values = (
                work.rho if quantity == REFLECTED else work.tau if quantity == TRANSMITTED else work.absorbed
            )
            if quantity >= TO_VIEW:
                _layer(canopies[row], work)
                _over_soil(scene, canopies[row], tile, work, quantity)
                values = work.out
            _copy(values, out[row], position * WIDTH)


@partial(helper, reorder=True)
def _dot(values: Any, weights: Any) -> Any:
    total = ZERO
    for i in range(len(weights)):
        total += values[i] * weights[i]
    return total


@kernel
def average(fine: Any, first: Any, edges: Any, weights: Any, out: Any) -> None:
    """Band ``b`` of ``out`` is ``fine``, from column ``first[b]`` on, times ``weights[edges[b]:edges[b+1]]``."""
    for row in range(len(out)):
        for band in range(len(first)):
            out[row, band] = _dot(fine[row, first[band] :], weights[edges[band] : edges[band + 1]])
