// Take coupons off the total
export function total(cart) {
  return cart.items.reduce((sum, item) => sum + item.cents, 0) - cart.coupon.cents;
}
