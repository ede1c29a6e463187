# The director's response-time model in brms, as benchmarks/beside_brms.py times it.
# Usage: Rscript fit_rt.R TRIALS.csv MODEL.rds RESULT.json CORES
# The first run compiles and saves MODEL.rds. Later runs reuse it with new data.
suppressPackageStartupMessages(library(brms))
arguments <- commandArgs(trailingOnly = TRUE)
trials <- read.csv(arguments[1])
trials$condition <- factor(trials$condition, c("fine", "basic", "coarse"))
cores <- as.integer(arguments[4])

if (file.exists(arguments[2])) {
  fit <- update(readRDS(arguments[2]), newdata = trials, recompile = FALSE,
                cores = cores, seed = 1, refresh = 0)
} else {
  fit <- brm(
    director_rt_ms ~ condition + (1 + condition | pair) + (1 + condition | item),
    data = trials, family = lognormal(),
    prior = c(prior(normal(8.65, 0.5), class = Intercept), prior(normal(0, 0.5), class = b),
              prior(normal(0, 0.1), class = sd), prior(lkj(2), class = cor),
              prior(normal(0, 0.5), class = sigma)),
    chains = 4, iter = 2000, cores = cores, seed = 1, refresh = 0
  )
  saveRDS(fit, arguments[2], compress = FALSE)
}

draws <- as_draws_df(fit, variable = "^(b_|sd_|cor_|sigma)", regex = TRUE)
contrast <- draws$b_conditionbasic - draws$b_conditioncoarse / 2
jsonlite::write_json(list(
  version = as.character(packageVersion("brms")),
  # Stan's own clocks, shared perfectly among the cores: this leaves out R's overhead.
  sampling_s = sum(rstan::get_elapsed_time(fit$fit)) / cores,
  min_ess_bulk = min(posterior::summarise_draws(draws, "ess_bulk")$ess_bulk),
  mean = mean(contrast), sd = sd(contrast)
), arguments[3], auto_unbox = TRUE, digits = 8)
