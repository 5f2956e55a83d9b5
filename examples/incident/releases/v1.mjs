// Add up a cart
export function total(cart) {
  return cart.items.reduce((sum, item) => sum + item.cents, 0);
}
