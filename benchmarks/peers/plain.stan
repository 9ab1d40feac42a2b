// Each model as one would first write it, with Stan's own densities. `family` picks one.
data {
  int family;                      // 1 ordered logit, 2 ordered probit, 3 logit, 4 probit,
  int N;                           // 5 Beta-binomial, 6 negative binomial, 7 normal
  int P;
  int C;
  int J;
  matrix[N, P] X;
  vector[N] y;
  array[N] int k;
  array[N] int n;
  array[N] int g;
}
parameters {
  vector[P] beta;
  ordered[C] thresholds;
  vector[C == 0] intercept;
  vector<lower=0>[family >= 5] dispersion;
  vector<lower=0>[J > 0] group_sd;
  vector[J] group_z;
}
model {
  target += normal_lpdf(beta | 0, 2.5) + normal_lpdf(thresholds | 0, 10);
  target += normal_lpdf(intercept | 0, 10) + exponential_lpdf(dispersion | 0.1);
  if (J > 0) {
    target += exponential_lpdf(group_sd | 1) + std_normal_lpdf(group_z);
    target += ordered_logistic_lpmf(k | X * beta + group_sd[1] * group_z[g], thresholds);
  } else if (family == 1) {
    target += ordered_logistic_lpmf(k | X * beta, thresholds);
  } else if (family == 2) {
    target += ordered_probit_lpmf(k | X * beta, thresholds);
  } else if (family == 3) {
    target += bernoulli_logit_glm_lpmf(k | X, intercept[1], beta);
  } else if (family == 4) {
    target += bernoulli_lpmf(k | Phi(intercept[1] + X * beta));
  } else if (family == 5) {
    vector[N] mu = inv_logit(intercept[1] + X * beta);
    target += beta_binomial_lpmf(k | n, mu * dispersion[1], (1 - mu) * dispersion[1]);
  } else if (family == 6) {
    target += neg_binomial_2_log_glm_lpmf(k | X, intercept[1], beta, dispersion[1]);
  } else {
    target += normal_id_glm_lpdf(y | X, intercept[1], beta, dispersion[1]);
  }
}
