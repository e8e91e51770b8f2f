//! A sound level meter: the A-weighting of IEC 61672, in decibels below full scale.

use std::f64::consts::PI;

pub const RATE: usize = 48_000;
/// The standard's "fast" time, an eighth of a second.
const WINDOW: usize = RATE / 8;

#[derive(Debug)]
pub struct Levels {
    pub average: f64,
    pub peak: f64,
    pub is_clipped: bool,
}

/// One real pole, by the bilinear transform.
#[derive(Default)]
struct Pole {
    forward: [f64; 2],
    back: f64,
    carried: f64,
}

impl Pole {
    fn new(hertz: f64, is_high_pass: bool) -> Self {
        let k = PI * hertz / RATE as f64;
        let forward = if is_high_pass { [1.0, -1.0] } else { [k, k] };
        Self { forward: forward.map(|weight| weight / (1.0 + k)), back: (k - 1.0) / (1.0 + k), carried: 0.0 }
    }

    fn filter(&mut self, input: f64) -> f64 {
        let output = self.forward[0] * input + self.carried;
        self.carried = self.forward[1] * input - self.back * output;
        output
    }
}

impl Levels {
    /// `None` for silence, or for too little sound to measure.
    pub fn of(samples: impl Iterator<Item = f64>) -> Option<Self> {
        const GAIN_AT_1_KHZ_DB: f64 = 2.0;
        let mut poles = [(20.6, true), (20.6, true), (107.7, true), (737.9, true), (12194.0, false), (12194.0, false)]
            .map(|(hertz, high)| Pole::new(hertz, high));
        let (mut windows, mut energy, mut clipped) = (Vec::new(), 0.0, 0);
        for (sample, count) in samples.zip(1..) {
            clipped += usize::from(sample.abs() >= 0.999);
            energy += poles.iter_mut().fold(sample, |sample, pole| pole.filter(sample)).powi(2);
            if count % WINDOW == 0 {
                windows.push(std::mem::take(&mut energy) / WINDOW as f64);
            }
        }
        // The first holds the click of the device opening.
        let windows = windows.get(1..)?;
        let decibels = |power: f64| 10.0 * power.log10() + GAIN_AT_1_KHZ_DB;
        let average = decibels(windows.iter().sum::<f64>() / windows.len() as f64);
        let peak = decibels(windows.iter().copied().fold(0.0, f64::max));
        (average > -140.0 && average.is_finite()).then_some(Self {
            average,
            peak,
            is_clipped: clipped > windows.len() * WINDOW / 1000,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tone(hertz: f64, amplitude: f64) -> Levels {
        Levels::of((0..RATE).map(|sample| amplitude * (2.0 * PI * hertz * sample as f64 / RATE as f64).sin())).unwrap()
    }

    #[test]
    fn the_weighting_follows_the_standards_table() {
        for (hertz, expected) in [(31.62, -39.4), (100.0, -19.1), (1000.0, 0.0), (4000.0, 1.0)] {
            // A sine at half of full scale is 9.03 dB below it.
            assert!((tone(hertz, 0.5).average + 9.03 - expected).abs() < 0.2, "{hertz} Hz: {:?}", tone(hertz, 0.5));
        }
        assert!(tone(1000.0, 1.5).is_clipped && !tone(1000.0, 0.9).is_clipped);
        assert!(Levels::of(std::iter::repeat_n(0.0, RATE)).is_none());
    }
}
