web: oncall serve
